/* Demonstrates the C API: runs a classifier from a flash slot, and then an anomaly detector.
 * The exit status is 0 if every check passes. */
#include "board.h"
#include "model.h"
#include "somkit.h"

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition)                       \
    do {                                       \
        if (!(condition)) {                    \
            print("failed: " #condition "\n"); \
            return 1;                          \
        }                                      \
    } while (0)

enum { ERASED_BYTE = 0xff, ERASED_BYTE_COUNT = 100, ANOMALY_THRESHOLD = 1000 };

static int run_classifier(void) {
    /* Simulate an update at an unaligned address, followed by erased flash. */
    static uint8_t flash[1 + sizeof MODEL_BYTES + ERASED_BYTE_COUNT];
    uint8_t *const slot = flash + 1;
    const size_t slot_size = sizeof flash - 1;
    for (size_t offset = 0; offset < slot_size; offset++) {
        slot[offset] = offset < sizeof MODEL_BYTES ? MODEL_BYTES[offset] : ERASED_BYTE;
    }

    static somkit_model model;
    const uint32_t fingerprint = MODEL_FINGERPRINT;
    const uint32_t wrong_fingerprint = MODEL_FINGERPRINT + 1;
    uint32_t class_number;
    CHECK(somkit_class(&model, MODEL_SELF_TESTS[0].counts, MODEL_FEATURES, &class_number) == SOMKIT_NOT_OPEN);
    CHECK(somkit_model_open(&model, slot, slot_size, &wrong_fingerprint) == SOMKIT_WRONG_INPUTS);
    CHECK(somkit_model_open(&model, slot, sizeof MODEL_BYTES - 1, &fingerprint) == SOMKIT_DAMAGED);
    CHECK(somkit_model_open(&model, slot, slot_size, &fingerprint) == SOMKIT_OK);

    for (size_t index = 0; index < ARRAY_LENGTH(MODEL_SELF_TESTS); index++) {
        CHECK(somkit_class(&model, MODEL_SELF_TESTS[index].counts, MODEL_FEATURES, &class_number) == SOMKIT_OK);
        CHECK(class_number == MODEL_SELF_TESTS[index].class_number);
        print(MODEL_CLASS_NAMES[class_number]);
        print("\n");
    }

    /* A saturated first channel is an anomaly, unless it is marked as missing. */
    static int32_t readings[MODEL_FEATURES];
    static const bool missing[MODEL_FEATURES] = {true};
    for (size_t feature = 0; feature < MODEL_FEATURES; feature++) {
        readings[feature] = feature == 0 ? INT32_MAX : MODEL_SELF_TESTS[0].counts[feature];
    }
    bool is_anomaly;
    somkit_prediction prediction;
    CHECK(somkit_set_threshold(&model, ANOMALY_THRESHOLD) == SOMKIT_OK);
    CHECK(somkit_score(&model, readings, MODEL_FEATURES, &class_number, &is_anomaly) == SOMKIT_OK);
    CHECK(is_anomaly);
    CHECK(somkit_classify(&model, readings, missing, MODEL_FEATURES, &prediction) == SOMKIT_OK);
    CHECK(prediction.distance < ANOMALY_THRESHOLD);
    CHECK(somkit_classify(&model, readings, NULL, MODEL_FEATURES - 1, &prediction) == SOMKIT_BAD_ARGUMENT);
    return 0;
}

enum { TEMPERATURE_FEATURE, CURRENT_FEATURE, FEATURE_COUNT };
enum { GRID_SIDE = 4, TEMPERATURE = 21000, NORMAL_CURRENT = 400, HIGH_CURRENT = 700 };

/* Passes `sample_count` noisy samples of a temperature and `current` to `monitor`. Returns the last observation. */
static somkit_observation observe_samples(somkit_monitor *monitor, int sample_count, int32_t current) {
    static uint32_t lcg_state;
    static somkit_observation observation;
    for (int sample = 0; sample < sample_count; sample++) {
        lcg_state = lcg_state * 1664525 + 1013904223;
        const int32_t readings[FEATURE_COUNT] = {
            [TEMPERATURE_FEATURE] = TEMPERATURE + (int32_t)(lcg_state >> 28),
            [CURRENT_FEATURE] = current + (int32_t)((lcg_state >> 16) & 31),
        };
        somkit_observe(monitor, readings, FEATURE_COUNT, &observation);
    }
    return observation;
}

static int run_monitor(void) {
    static const somkit_vigilance config = {
        .width = GRID_SIDE,
        .height = GRID_SIDE,
        .features = FEATURE_COUNT,
        .samples = 1000,
        .false_alarms_per_million = 10000,
        .in_a_row = 3,
        .drift_samples = 128,
    };
    static uint32_t storage[SOMKIT_MONITOR_WORDS(GRID_SIDE, GRID_SIDE, FEATURE_COUNT)];
    static uint8_t checkpoint[SOMKIT_CHECKPOINT_BYTES(GRID_SIDE, GRID_SIDE, FEATURE_COUNT)];
    static somkit_monitor monitor;
    CHECK(somkit_monitor_open(&monitor, storage, ARRAY_LENGTH(storage) - 1, &config) == SOMKIT_BAD_ARGUMENT);
    CHECK(somkit_monitor_open(&monitor, storage, ARRAY_LENGTH(storage), &config) == SOMKIT_OK);
    CHECK(observe_samples(&monitor, 1000, NORMAL_CURRENT).phase == SOMKIT_CALIBRATING);

    /* Simulate a reset. */
    CHECK(somkit_monitor_save(&monitor, checkpoint, sizeof checkpoint) == SOMKIT_OK);
    CHECK(somkit_monitor_open(&monitor, storage, ARRAY_LENGTH(storage), &config) == SOMKIT_OK);
    CHECK(somkit_monitor_restore(&monitor, checkpoint, sizeof checkpoint) == SOMKIT_OK);

    /* A high current raises an alarm. */
    const somkit_observation normal = observe_samples(&monitor, 10, NORMAL_CURRENT);
    CHECK(!normal.is_alarm);
    const somkit_observation observation = observe_samples(&monitor, 3, HIGH_CURRENT);
    CHECK(observation.is_alarm && observation.feature == CURRENT_FEATURE);
    CHECK(observation.baseline_distance > 10 * normal.baseline_distance);

    /* After it is enrolled as an operating mode, neither current does. */
    CHECK(somkit_teach(&monitor, 200) == SOMKIT_OK);
    CHECK(!observe_samples(&monitor, 210, HIGH_CURRENT).is_alarm);
    CHECK(!observe_samples(&monitor, 10, NORMAL_CURRENT).is_alarm);
    print("the monitor found the fault, and then learned it as a mode\n");
    return 0;
}

int main(void) { return run_classifier() || run_monitor(); }
