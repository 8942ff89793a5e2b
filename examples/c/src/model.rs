//! The classifier functions, which wrap a [`ClassifierView`] of an `i8` model.

use somkit_rs::{ClassifierView, Classify};

use crate::handle::Handle;
use crate::pointer::{borrow_slice, require_non_null};
use crate::status::{Status, run_with_status};

/// The maximum feature count of a model. Each call has a stack buffer of this many values.
const MAX_FEATURE_COUNT: usize = match option_env!("SOMKIT_MOST_FEATURES") {
    None => 64,
    Some(text) => match usize::from_str_radix(text, 10) {
        Ok(feature_count) => feature_count,
        Err(_) => panic!("SOMKIT_MOST_FEATURES must be a decimal integer"),
    },
};

/// `somkit_model`.
type ModelHandle = Handle<ClassifierView<'static, i8, MAX_FEATURE_COUNT>>;

/// `somkit_prediction`.
#[repr(C)]
pub struct CPrediction {
    class: u32,
    node: u32,
    distance: u32,
    margin: u32,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn somkit_model_open(
    model: Option<&mut ModelHandle>,
    bytes: *const u8,
    size: usize,
    fingerprint: Option<&u32>,
) -> Status {
    run_with_status(|| {
        // SAFETY: the header requires `size` bytes that outlive the handle and do not change.
        let bytes = unsafe { borrow_slice(bytes, size) }?;
        let view = ClassifierView::new(bytes, fingerprint.copied())?;
        *require_non_null(model)? = Handle::new(view);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn somkit_class(
    model: Option<&ModelHandle>,
    readings: *const i32,
    count: usize,
    class_out: Option<&mut u32>,
) -> Status {
    run_with_status(|| {
        let model = Handle::get(model)?;
        // SAFETY: the header requires `count` readings.
        let readings = unsafe { borrow_slice(readings, count) }?;
        let class = model.class(readings)?;
        *require_non_null(class_out)? = class.into();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn somkit_classify(
    model: Option<&ModelHandle>,
    readings: *const i32,
    missing: *const bool,
    count: usize,
    prediction_out: Option<&mut CPrediction>,
) -> Status {
    run_with_status(|| {
        let model = Handle::get(model)?;
        // SAFETY: the header requires `count` readings.
        let readings = unsafe { borrow_slice(readings, count) }?;
        // SAFETY: the header requires `count` flags, or null if no reading is missing.
        let prediction = match unsafe { borrow_slice(missing, count) } {
            Ok(missing) => model.classify_masked(readings, missing)?,
            Err(_) => model.classify(readings)?,
        };
        *require_non_null(prediction_out)? = CPrediction {
            class: prediction.class.into(),
            node: prediction.node as u32,
            distance: prediction.distance,
            margin: prediction.margin,
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn somkit_score(
    model: Option<&ModelHandle>,
    readings: *const i32,
    count: usize,
    class_out: Option<&mut u32>,
    is_anomaly_out: Option<&mut bool>,
) -> Status {
    run_with_status(|| {
        let class_out = require_non_null(class_out)?;
        let is_anomaly_out = require_non_null(is_anomaly_out)?;
        let model = Handle::get(model)?;
        // SAFETY: the header requires `count` readings.
        let score = model.score(unsafe { borrow_slice(readings, count) }?)?;
        *class_out = score.class.into();
        *is_anomaly_out = score.is_anomaly;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn somkit_set_threshold(model: Option<&mut ModelHandle>, threshold: u32) -> Status {
    run_with_status(|| Ok(Handle::get_mut(model)?.set_threshold(threshold)?))
}
