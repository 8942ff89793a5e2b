/* somkit for C: an 8-bit classifier that runs from flash, and an anomaly detector that trains on the device.
 *
 * No function allocates, uses floating point or keeps global state. A null pointer is an error, unless a function
 * says otherwise. Any other pointer to an array must be valid for the `count`, `word_count` or `size` that is passed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The result of every function. A call that fails modifies nothing. */
typedef int32_t somkit_status;
enum {
    SOMKIT_OK = 0,
    /* A pointer is null, a count is wrong, or a parameter is out of range. */
    SOMKIT_BAD_ARGUMENT = 1,
    /* The data is erased, truncated or corrupt. */
    SOMKIT_DAMAGED = 2,
    /* The data is intact, but has another type, shape or format version, or too many features. */
    SOMKIT_WRONG_FILE = 3,
    /* Fingerprint mismatch: the model has other units, features or classes than expected. */
    SOMKIT_WRONG_INPUTS = 4,
    /* The model has no anomaly threshold. */
    SOMKIT_UNCALIBRATED = 5,
    /* The handle is zero-initialized, and has not been opened. */
    SOMKIT_NOT_OPEN = 6
};

/* ---- Classification ---- */

/* A classifier handle. Zero-initialize it. It borrows the model's bytes, which must outlive it and not change. */
typedef struct { size_t opaque[12]; } somkit_model;

typedef struct {
    uint32_t class_number;
    /* The index of the nearest node. */
    uint32_t node;
    /* The distance to that node, or UINT32_MAX if a reading saturated. */
    uint32_t distance;
    /* How much farther the nearest node of any other class is. */
    uint32_t margin;
} somkit_prediction;

/* Validates and opens the i8 model at the start of `bytes`, which needs no alignment. Trailing bytes are ignored.
 * If `fingerprint` is null, the model's fingerprint is not checked.
 * A model has at most 64 features, unless SOMKIT_MOST_FEATURES was set when the library was built. */
somkit_status somkit_model_open(somkit_model *model, const void *bytes, size_t size, const uint32_t *fingerprint);

/* Predicts only the class, which is fastest. */
somkit_status somkit_class(const somkit_model *model, const int32_t *readings, size_t count, uint32_t *class_number);

/* Predicts the class, with its node, distance and margin.
 * `missing` is null, or has `count` flags that mark the readings to ignore. */
somkit_status somkit_classify(const somkit_model *model, const int32_t *readings, const bool *missing, size_t count,
                              somkit_prediction *prediction);

/* Predicts the class, and whether the readings are an anomaly. */
somkit_status somkit_score(const somkit_model *model, const int32_t *readings, size_t count, uint32_t *class_number,
                           bool *is_anomaly);

/* Sets the distance above which readings are an anomaly. This modifies the handle, not the model's bytes. */
somkit_status somkit_set_threshold(somkit_model *model, uint32_t threshold);

/* ---- Anomaly detection ---- */

/* A monitor handle. Zero-initialize it, and do not copy it. It borrows its storage exclusively, and the storage must
 * outlive it. */
typedef struct { size_t opaque[12]; } somkit_monitor;

/* The length of a monitor's storage in 32-bit words, and the size of its checkpoint in bytes. */
#define SOMKIT_MONITOR_WORDS(width, height, features) (55 + 8 * (features) + (width) * (height) * ((features) + 1))
#define SOMKIT_CHECKPOINT_BYTES(width, height, features) \
    (24 + 4 * (SOMKIT_MONITOR_WORDS(width, height, features) - (features)))

/* A monitor's configuration. */
typedef struct {
    /* The grid size, with at least 9 nodes and at most 64 per side, and the feature count. */
    uint32_t width, height, features;
    /* The number of training samples: at least 100. */
    uint32_t samples;
    /* The false-alarm rate: from 1 to 500,000. */
    uint32_t false_alarms_per_million;
    /* The number of consecutive anomalies that raise an alarm: at least 1. */
    uint32_t in_a_row;
    /* The time constant of drift compensation, in samples: from 32 to 65,536, or 0 to disable it. 128 is typical.
     * A feature is compensated by at most as much as its mean moved during training. */
    uint32_t drift_samples;
} somkit_vigilance;

/* The phases, in order: scale estimation, map training, threshold calibration and detection. */
enum { SOMKIT_SCALING, SOMKIT_MAPPING, SOMKIT_CALIBRATING, SOMKIT_WATCHING };

typedef struct {
    /* The phase, the anomaly score, and the index of the best matching unit. */
    uint32_t phase, score, node;
    /* The index of the feature with the largest residual. */
    uint32_t feature;
    bool is_anomaly, is_alarm;
    /* The distance from the learned baseline: `score` without drift compensation. Average it to trend wear. */
    uint32_t baseline_distance;
} somkit_observation;

/* Initializes an untrained monitor in `storage`. SOMKIT_MONITOR_WORDS gives the required `word_count`. */
somkit_status somkit_monitor_open(somkit_monitor *monitor, uint32_t *storage, size_t word_count,
                                  const somkit_vigilance *config);

/* Processes one sample of `count` readings. */
somkit_status somkit_observe(somkit_monitor *monitor, const int32_t *readings, size_t count,
                             somkit_observation *observation);

/* Enrolls the next `sample_count` samples, at least 32, as a new normal operating mode. */
somkit_status somkit_teach(somkit_monitor *monitor, uint32_t sample_count);

/* Writes a checkpoint of SOMKIT_CHECKPOINT_BYTES to `buffer`. `size` may be larger. */
somkit_status somkit_monitor_save(const somkit_monitor *monitor, void *buffer, size_t size);

/* Restores a checkpoint into an open monitor of the same shape. `size` must equal SOMKIT_CHECKPOINT_BYTES. */
somkit_status somkit_monitor_restore(somkit_monitor *monitor, const void *checkpoint, size_t size);

#ifdef __cplusplus
}
#endif
