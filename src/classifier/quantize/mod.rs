//! Post-training quantization of an `f32` classifier to `i16` or `i8`.
//!
//! `quantizer` chooses the fixed-point scales and rounds the tables. `agreement` then checks that
//! the integer model predicts the same classes as the `f32` model.

mod agreement;
mod quantizer;

pub(super) use agreement::{check_agreement, find_unresolved_feature};
pub(super) use quantizer::quantize_model;
