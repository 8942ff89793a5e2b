//! Text layout and rasterization with the bundled font.
//!
//! plotters' own text is not used for bitmaps. If any crate in the build enables its `ttf` feature,
//! it draws with the system's fonts, and the picture would depend on the machine.

use std::sync::LazyLock;
use std::vec::Vec;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};

static FONT: LazyLock<FontRef<'static>> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the bundled font is valid")
});

/// One line of text. The origin is at its left end, halfway between ascent and descent.
pub(super) struct TextLine {
    glyphs: Vec<Glyph>,
    pub width: f32,
}

impl TextLine {
    /// `height` is in pixels, from descent to ascent.
    pub(super) fn new(text: &str, height: f32) -> Self {
        let font = FONT.as_scaled(height);
        let baseline = font.ascent().midpoint(font.descent());
        let mut line = Self { glyphs: Vec::new(), width: 0.0 };
        for character in text.chars() {
            let id = font.glyph_id(character);
            if let Some(previous) = line.glyphs.last() {
                line.width += font.kern(previous.id, id);
            }
            line.glyphs.push(id.with_scale_and_position(height, point(line.width, baseline)));
            line.width += font.h_advance(id);
        }
        line
    }

    /// Each pixel that a glyph touches, with its coverage from 0 to 1.
    pub(super) fn rasterize(self) -> Vec<([i32; 2], f32)> {
        let mut pixels = Vec::new();
        for outline in self.glyphs.into_iter().filter_map(|glyph| FONT.outline_glyph(glyph)) {
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                if coverage > 0.0 {
                    let position = [corner.x as i32 + x as i32, corner.y as i32 + y as i32];
                    pixels.push((position, coverage.min(1.0)));
                }
            });
        }
        pixels
    }
}
