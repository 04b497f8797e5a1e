//! The time per product against the size of `l`, a line for each arithmetic.

use plotters::prelude::*;
use spmv_runtime::Arithmetic;

use super::{Canvas, Drawn, GRID, axis_end, colour, picture, tick};
use crate::report::{Row, Setting};

pub fn lines(rows: &[Row], setting: &Setting) -> String {
    let kernel = rows.first().map_or("", |row| &row.kernel);
    let title = format!("Time per product of {kernel} on {}", setting.device);
    picture([&title, &setting.problem()], (800, 440), &|canvas| draw(canvas, rows))
}

fn draw(canvas: &Canvas, rows: &[Row]) -> Drawn {
    let point = |row: &Row| Some((row.ell_bits? as f64, row.ms_per_product?));
    let bits = axis_end(rows.iter().filter_map(point).map(|point| point.0), 1.03);
    let ms = axis_end(rows.iter().filter_map(point).map(|point| point.1), 1.1);
    let mut chart = ChartBuilder::on(canvas)
        .margin_left(16)
        .margin_right(24)
        .x_label_area_size(52)
        .y_label_area_size(64)
        .build_cartesian_2d(0.0..bits, 0.0..ms)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .x_desc("bits of l")
        .y_desc("milliseconds")
        .label_style(("sans-serif", 15))
        .draw()?;

    for (arithmetic, name) in [(Arithmetic::Rns, "RNS"), (Arithmetic::Mp, "multi-precision")] {
        let own = rows.iter().filter(|row| row.arithmetic == Some(arithmetic));
        let (points, colour): (Vec<_>, _) =
            (own.filter_map(point).collect(), colour(Some(arithmetic)));
        if points.is_empty() {
            continue;
        }
        let stroke = colour.stroke_width(2);
        chart.draw_series(points.iter().map(|&point| Circle::new(point, 4, colour.filled())))?;
        chart
            .draw_series(LineSeries::new(points, stroke))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(("sans-serif", 15))
        .draw()
}
