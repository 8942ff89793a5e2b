/* Optimized C baselines for SOM training and analysis on a rectangular grid. They use f32, unrolled feature loops and
 * a separable Gaussian neighborhood. */
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { WIDTH = 8, HEIGHT = 8, DIM = 8, ROW_COUNT = 256, SDH_SMOOTHING = 4 };
enum { NODE_COUNT = WIDTH * HEIGHT, MAX_SIDE = WIDTH > HEIGHT ? WIDTH : HEIGHT };

/* The Gaussian's value at 3 sigma. Online training skips smaller neighborhood weights. */
#define MIN_KERNEL_WEIGHT 0.011f

#define FOR_EACH_FEATURE(j) _Pragma("GCC unroll 64") for (int j = 0; j < DIM; j++)

static float codebook[NODE_COUNT][DIM];

void c_load_codebook(const void *source) { memcpy(codebook, source, sizeof codebook); }

static inline float squared_distance(const float *a, const float *b) {
    float sum = 0;
    FOR_EACH_FEATURE(j) sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* Returns the index of the best matching unit, by linear scan. */
uint32_t c_find_bmu(const float *row) {
    float min_distance = INFINITY;
    uint32_t bmu = 0;
    for (int node = 0; node < NODE_COUNT; node++) {
        float distance = squared_distance(codebook[node], row);
        if (distance < min_distance) {
            min_distance = distance;
            bmu = node;
        }
    }
    return bmu;
}

/* Sets kernel[d] = exp(-d^2 / (2 sigma^2)). The ratios of consecutive values are geometric, so one expf suffices. */
static void fill_gaussian(float *kernel, float sigma) {
    float ratio = expf(-0.5f / (sigma * sigma));
    float ratio_step = ratio * ratio;
    kernel[0] = 1;
    for (int offset = 1; offset < MAX_SIDE; offset++) {
        kernel[offset] = kernel[offset - 1] * ratio;
        ratio *= ratio_step;
    }
}

static inline int abs_diff(int a, int b) { return a > b ? a - b : b - a; }

/* One Kohonen update. Over ROW_COUNT steps, the radius decays from 2 to 0.65 and the learning rate from 0.1 to 0.02. */
void c_train_online_step(const float *restrict row, uint32_t step) {
    float progress = step * (1.0f / (ROW_COUNT - 1));
    float learning_rate = 0.1f * expf(progress * -1.6094379f); /* ln(0.02 / 0.1) */
    float kernel[MAX_SIDE];
    fill_gaussian(kernel, 2.0f * expf(progress * -1.1239301f)); /* ln(0.65 / 2) */

    int bmu = c_find_bmu(row);
    int bmu_x = bmu % WIDTH;
    int bmu_y = bmu / WIDTH;
    for (int y = 0; y < HEIGHT; y++) {
        if (kernel[abs_diff(y, bmu_y)] < MIN_KERNEL_WEIGHT) continue;
        for (int x = 0; x < WIDTH; x++) {
            float weight = kernel[abs_diff(y, bmu_y)] * kernel[abs_diff(x, bmu_x)];
            float *node = codebook[y * WIDTH + x];
            if (weight >= MIN_KERNEL_WEIGHT) {
                FOR_EACH_FEATURE(j) node[j] += learning_rate * weight * (row[j] - node[j]);
            }
        }
    }
}

/* One batch epoch at radius 2. Element DIM of each sum is its total weight. */
void c_train_batch_epoch(const float (*rows)[DIM]) {
    static float bmu_sums[HEIGHT][WIDTH][DIM + 1];
    static float column_sums[WIDTH][DIM + 1];
    float kernel[MAX_SIDE];
    memset(bmu_sums, 0, sizeof bmu_sums);
    for (int row = 0; row < ROW_COUNT; row++) {
        float *sum = bmu_sums[0][0] + c_find_bmu(rows[row]) * (DIM + 1);
        FOR_EACH_FEATURE(j) sum[j] += rows[row][j];
        sum[DIM] += 1;
    }

    fill_gaussian(kernel, 2);
    for (int y = 0; y < HEIGHT; y++) {
        /* Convolve vertically. */
        for (int x = 0; x < WIDTH; x++) {
            float sum[DIM + 1] = {0};
            for (int source_y = 0; source_y < HEIGHT; source_y++) {
                FOR_EACH_FEATURE(j) sum[j] += kernel[abs_diff(source_y, y)] * bmu_sums[source_y][x][j];
                sum[DIM] += kernel[abs_diff(source_y, y)] * bmu_sums[source_y][x][DIM];
            }
            memcpy(column_sums[x], sum, sizeof sum);
        }
        /* Convolve horizontally, and normalize. */
        for (int x = 0; x < WIDTH; x++) {
            float sum[DIM + 1] = {0};
            for (int source_x = 0; source_x < WIDTH; source_x++) {
                FOR_EACH_FEATURE(j) sum[j] += kernel[abs_diff(source_x, x)] * column_sums[source_x][j];
                sum[DIM] += kernel[abs_diff(source_x, x)] * column_sums[source_x][DIM];
            }
            if (sum[DIM] > 0) {
                FOR_EACH_FEATURE(j) codebook[y * WIDTH + x][j] = sum[j] / sum[DIM];
            }
        }
    }
}

/* Computes each node's mean distance to its up to eight neighbors. Each edge is computed once. */
void c_compute_u_matrix(float *u_matrix) {
    static const int8_t forward_offsets[4][2] = {{1, 0}, {-1, 1}, {0, 1}, {1, 1}};
    memset(u_matrix, 0, NODE_COUNT * sizeof *u_matrix);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            for (int edge = 0; edge < 4; edge++) {
                int neighbor_x = x + forward_offsets[edge][0];
                int neighbor_y = y + forward_offsets[edge][1];
                if (neighbor_x < 0 || neighbor_x >= WIDTH || neighbor_y >= HEIGHT) continue;
                float distance =
                    sqrtf(squared_distance(codebook[y * WIDTH + x], codebook[neighbor_y * WIDTH + neighbor_x]));
                u_matrix[y * WIDTH + x] += distance;
                u_matrix[neighbor_y * WIDTH + neighbor_x] += distance;
            }
            /* The neighbors are the node's 3x3 window, clipped to the grid, less the node itself. */
            u_matrix[y * WIDTH + x] /= (3 - (x == 0) - (x == WIDTH - 1)) * (3 - (y == 0) - (y == HEIGHT - 1)) - 1;
        }
    }
}

/* Computes the smoothed data histogram: each row votes for its top-k nodes, with weights that fall linearly by rank. */
void c_compute_sdh(const float (*rows)[DIM], float *sdh) {
    uint32_t votes[NODE_COUNT] = {0};
    for (int row = 0; row < ROW_COUNT; row++) {
        float top_distances[SDH_SMOOTHING] = {INFINITY, INFINITY, INFINITY, INFINITY};
        int top_nodes[SDH_SMOOTHING] = {0};
        for (int node = 0; node < NODE_COUNT; node++) {
            float distance = squared_distance(codebook[node], rows[row]);
            if (distance >= top_distances[SDH_SMOOTHING - 1]) continue;
            /* Insertion sort. */
            int rank = SDH_SMOOTHING - 1;
            for (; rank > 0 && distance < top_distances[rank - 1]; rank--) {
                top_distances[rank] = top_distances[rank - 1];
                top_nodes[rank] = top_nodes[rank - 1];
            }
            top_distances[rank] = distance;
            top_nodes[rank] = node;
        }
        for (int rank = 0; rank < SDH_SMOOTHING; rank++) votes[top_nodes[rank]] += SDH_SMOOTHING - rank;
    }
    for (int node = 0; node < NODE_COUNT; node++) {
        sdh[node] = votes[node] * (2.0f / (SDH_SMOOTHING * (SDH_SMOOTHING + 1)));
    }
}
