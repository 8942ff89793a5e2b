//! An RGB image, and its encoding as PNG or GIF.

use std::vec::Vec;

use super::PlotError;

const CHANNEL_COUNT: usize = 3;

pub(super) struct Raster {
    pub rgb: Vec<u8>,
    width: u32,
    height: u32,
}

impl Raster {
    pub(super) fn new(width: u32, height: u32) -> Self {
        Self { rgb: std::vec![0; width as usize * height as usize * CHANNEL_COUNT], width, height }
    }

    /// Halves each side with a 2x2 box filter, which antialiases the edges.
    pub(super) fn downsample(&self) -> Self {
        let mut result = Self::new(self.width / 2, self.height / 2);
        let row_len = self.width as usize * CHANNEL_COUNT;
        let row_pairs = self.rgb.chunks_exact(2 * row_len);
        for (result_row, row_pair) in result.rgb.chunks_exact_mut(row_len / 2).zip(row_pairs) {
            let (upper_row, lower_row) = row_pair.split_at(row_len);
            let upper_pairs = upper_row.as_chunks::<CHANNEL_COUNT>().0.as_chunks().0;
            let lower_pairs = lower_row.as_chunks::<CHANNEL_COUNT>().0.as_chunks().0;
            let pixels = result_row.as_chunks_mut::<CHANNEL_COUNT>().0;
            for ((pixel, [a, b]), [c, d]) in pixels.iter_mut().zip(upper_pairs).zip(lower_pairs) {
                for (channel, value) in pixel.iter_mut().enumerate() {
                    let sum: u16 =
                        [a, b, c, d].map(|source| u16::from(source[channel])).iter().sum();
                    *value = ((sum + 2) / 4) as u8;
                }
            }
        }
        result
    }

    pub(super) fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.rgb)?;
        writer.finish()?;
        Ok(bytes)
    }
}

/// Encodes `frames` as a looping GIF, which shows the last frame longer than the others.
pub(super) fn encode_gif(frames: &[Raster], delay_centiseconds: u16) -> Result<Vec<u8>, PlotError> {
    const LAST_FRAME_DELAY_FACTOR: u16 = 10;
    /// The speed of color quantization, from 1 (best quality) to 30.
    const QUANTIZER_SPEED: i32 = 20;

    let first = frames.first().ok_or(PlotError::Size)?;
    if frames.iter().any(|frame| frame.width != first.width || frame.height != first.height) {
        return Err(PlotError::Size);
    }
    let width = first.width.try_into().map_err(|_| PlotError::Size)?;
    let height = first.height.try_into().map_err(|_| PlotError::Size)?;

    let encode = || {
        let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for (index, raster) in frames.iter().enumerate() {
            let is_last = index + 1 == frames.len();
            let mut frame = gif::Frame::from_rgb_speed(width, height, &raster.rgb, QUANTIZER_SPEED);
            frame.delay = if is_last {
                delay_centiseconds.saturating_mul(LAST_FRAME_DELAY_FACTOR)
            } else {
                delay_centiseconds
            };
            encoder.write_frame(&frame)?;
        }
        encoder.into_inner()
    };
    encode().map_err(PlotError::from_library)
}
