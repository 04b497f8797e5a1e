//! The time of each kernel as a bar, with its other figures beside it.

use plotters::{prelude::*, style::text_anchor::HPos};

use super::{Canvas, Drawn, GRID, axis_end, colour, font, picture, tick};
use crate::report::{Row, Setting, significant};

const LINE: u32 = 20;
const AXIS: u32 = 48;
/// The widths of a letter in a wide font, of the bars, and of each column of figures.
const LETTER: u32 = 7;
const BARS: u32 = 400;
const FIGURE: u32 = 78;

type Figure = (&'static str, fn(&Row) -> Option<String>);
const FIGURES: [Figure; 4] = [
    ("GFLOP/s", |row| row.gflops.map(|rate| significant(rate, 3))),
    ("registers", |row| row.registers.map(|count| count.to_string())),
    ("shared", |row| row.shared_bytes.map(|bytes| format!("{} KiB", bytes.div_ceil(1024)))),
    ("occupancy", |row| row.occupancy.map(|share| format!("{:.0}%", 100.0 * share))),
];

enum Line<'a> {
    Heading(&'a str),
    Bar(&'a Row),
}

pub fn bars(rows: &[Row], setting: &Setting) -> String {
    let mut lines = Vec::new();
    for table in rows.chunk_by(|a, b| a.table == b.table) {
        lines.push(Line::Heading(table[0].table.unwrap_or_default()));
        lines.extend(table.iter().map(Line::Bar));
    }
    let is_known = |figure: &Figure| rows.iter().any(|row| figure.1(row).is_some());
    let figures: Vec<Figure> = FIGURES.into_iter().filter(is_known).collect();
    let end = axis_end(rows.iter().filter_map(|row| row.ms_per_product), 1.2);
    let letters = rows.iter().map(|row| label(row).len() + row.plan().len()).max().unwrap_or(0);
    let names = 60 + LETTER * letters as u32;
    let size =
        (names + BARS + FIGURE * figures.len() as u32 + 16, LINE * lines.len() as u32 + AXIS);
    let title = format!("Time per product on {}", setting.device);
    picture([&title, &setting.problem()], size, &|canvas| {
        draw(canvas, &lines, &figures, names, end)
    })
}

fn label(row: &Row) -> String {
    let is_plain = row.kernel == "sliced" && row.hot_bytes == Some(0);
    format!("{}{}", row.kernel, if is_plain { ", no hot columns" } else { "" })
}

fn draw(canvas: &Canvas, lines: &[Line], figures: &[Figure], names: u32, end: f64) -> Drawn {
    let area = canvas.clone().shrink((names, 0), (BARS, LINE * lines.len() as u32 + AXIS));
    let mut chart =
        ChartBuilder::on(&area).x_label_area_size(AXIS).build_cartesian_2d(0.0..end, 0.0..1.0)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .x_labels(6)
        .x_label_formatter(&tick)
        .x_desc("milliseconds")
        .label_style(("sans-serif", 15))
        .draw()?;

    let (left, right) = (font(15, HPos::Left), font(15, HPos::Right));
    let bold = TextStyle { font: left.font.style(FontStyle::Bold), ..left.clone() };
    let column = |index: usize| (names + BARS + FIGURE * (index as u32 + 1)) as i32;
    for (index, figure) in figures.iter().enumerate() {
        canvas.draw_text(figure.0, &right, (column(index), LINE as i32 / 2))?;
    }
    for (y, line) in (LINE as i32 / 2..).step_by(LINE as usize).zip(lines) {
        let row = match line {
            Line::Heading(name) => {
                canvas.draw_text(name, &bold, (16, y))?;
                continue;
            }
            Line::Bar(row) => row,
        };
        canvas.draw_text(&label(row), &left, (28, y))?;
        canvas.draw_text(&row.plan(), &right, (names as i32 - 8, y))?;
        let x = chart.backend_coord(&(row.ms_per_product.unwrap_or(0.0), 0.0)).0;
        let corners = [(names as i32, y - 7), (x, y + 7)];
        canvas.draw(&Rectangle::new(corners, colour(row.arithmetic).filled()))?;
        let time = row.ms_per_product.map_or("no time".into(), |ms| significant(ms, 3));
        canvas.draw_text(&time, &left, (x + 5, y))?;
        for (index, figure) in figures.iter().enumerate() {
            canvas.draw_text(&figure.1(row).unwrap_or("-".into()), &right, (column(index), y))?;
        }
    }
    Ok(())
}
