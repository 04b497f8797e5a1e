//! Pictures, as SVG.

mod bars;
mod density;
mod lines;

use std::path::Path;

use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use spmv_runtime::{Arithmetic, Output};

pub use bars::bars;
pub use density::density;
pub use lines::lines;

use crate::common::{Failure, Result};

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
const GRID: RGBColor = RGBColor(0xe2, 0xe2, 0xe2);
/// The height of the title and the line below it.
const HEADER: u32 = 64;

/// A place for a picture. Call it before the work, so that a wrong path costs no time.
pub fn output(path: &Path) -> Result<Output> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if ["png", "jpg", "jpeg", "gif", "pdf", "eps"].iter().any(|other| extension == *other) {
        let (path, svg) = (path.display(), path.with_extension("svg"));
        return Err(Failure::Input(format!("{path}: pictures are SVG: name it {}", svg.display())));
    }
    Ok(Output::new(path)?)
}

/// A picture with its titles, below which `draw` has `width` by `height` pixels.
fn picture(
    [title, subtitle]: [&str; 2],
    (width, height): (u32, u32),
    draw: &dyn Fn(&Canvas) -> Drawn,
) -> String {
    let mut svg = String::new();
    let whole = |canvas: Canvas| {
        canvas.fill(&WHITE)?;
        canvas.draw_text(title, &font(22, HPos::Left), (16, 22))?;
        canvas.draw_text(subtitle, &font(16, HPos::Left), (16, 46))?;
        draw(&canvas.margin(HEADER, 0, 0, 0))?;
        canvas.present()
    };
    whole(SVGBackend::with_string(&mut svg, (width, HEADER + height)).into_drawing_area())
        .expect("drawing into a string does not fail");
    svg
}

fn font(size: u32, anchor: HPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center))
}

/// Two colours that stay apart in grey and for the colour-blind.
fn colour(arithmetic: Option<Arithmetic>) -> RGBColor {
    match arithmetic {
        Some(Arithmetic::Mp) => RGBColor(0xe6, 0x9f, 0x00),
        _ => RGBColor(0x00, 0x62, 0xa2),
    }
}

/// A tick's label, without the noise of binary fractions.
fn tick(value: &f64) -> String {
    let text = format!("{value:.9}");
    text.trim_end_matches('0').trim_end_matches('.').into()
}

/// The end of an axis that starts at 0 and leaves `room` times the space that `values` need.
fn axis_end(values: impl Iterator<Item = f64>, room: f64) -> f64 {
    room * values.reduce(f64::max).filter(|most| most.is_normal()).unwrap_or(1.0)
}
