/* Rectangles on integral images, with a window in each lane. */
#include "kernels/simd.h"

/* Fisher's discriminant is steadied by this share of the cells' mean variance. */
static const double SHRINKAGE = 0.1;
/* The bins reach this many standard deviations from the mean. */
static const double REACH = 2.4;

INLINE vu32 cell_sums(const qb_probe *probe, int term, const uint32_t *integrals) {
    const uint32_t *top = integrals + probe->corners[term], *bottom = top + probe->down;
    return *(const vu32 *)(bottom + probe->across) - *(const vu32 *)bottom -
           *(const vu32 *)(top + probe->across) + *(const vu32 *)top;
}

INLINE vi32 respond(const qb_probe *probe, const uint32_t *integrals) {
    vu32 sums = {0};
    for (int term = 0; term < probe->count; term++)
        sums += cell_sums(probe, term, integrals) * (uint32_t)probe->weights[term];
    return (vi32)sums;
}

INLINE vi32 bins_of(const qb_probe *probe, vi32 sums) {
    vi32 above = (vi32)((vu32)sums - (uint32_t)probe->low);
    /* The half keeps a whole multiple of the step from rounding down. */
    vf32 steps = (__builtin_convertvector(above & (above > 0), vf32) + 0.5f) * probe->per_step;
    return __builtin_convertvector(least_floats(steps, (vf32){0} + (QB_BINS - 1)), vi32);
}

void KERNEL(scan)(const qb_cascade *cascade, const qb_probe *probes, const uint32_t *integrals,
                  int count, float *scores) {
    for (int first = 0; first < count; first += LANES) {
        vi32 alive = lane_numbers() < count - first;
        vf32 score = {0};
        const qb_probe *probe = probes;
        for (int32_t k = 0; k < cascade->num_stages && sign_bits(alive); k++) {
            qb_stage stage = cascade->stages[k];
            vf32 margins = (vf32){0} - (float)stage.threshold;
            for (const qb_probe *end = probe + stage.count; probe < end; probe++)
                margins += look_up(probe->votes, QB_BINS,
                                   bins_of(probe, respond(probe, integrals + first)));
            alive &= margins >= 0;
            score += margins * stage.scale;
        }
        *(vi32 *)(scores + first) = blend(alive, (vi32)score, (vi32)((vf32){0} - 1));
    }
}

void KERNEL(bin_windows)(const qb_windows *windows, const qb_probe *probe, uint8_t *bins) {
    for (int64_t first = 0; first < windows->count; first += LANES) {
        vi32 own = bins_of(probe, respond(probe, windows->integrals + first));
        for (int lane = 0; lane < QB_MIN(LANES, windows->count - first); lane++)
            bins[first + lane] = (uint8_t)own[lane];
    }
}

/* Sums over windows are kept in 16 parts on every path, so that every path rounds alike. */
typedef struct parts {
    vf32 of[PARTS];
} parts;

INLINE double total_of(const parts *sums) {
    double total = 0;
    for (int k = 0; k < QB_PAD; k++)
        total += sums->of[k / LANES][k % LANES];
    return total;
}

/* Solves matrix x = its last column, by Gauss and Jordan, into that column. */
static void solve(double (*matrix)[QB_TERMS + 1], int size) {
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++) {
            double factor = j == i ? 0 : matrix[j][i] / matrix[i][i];
            for (int k = i; k <= size; k++)
                matrix[j][k] -= factor * matrix[i][k];
        }
    for (int i = 0; i < size; i++)
        matrix[i][size] /= matrix[i][i];
}

enum {
    BLOCK = 256
}; /* windows whose cells fit in the first cache */

typedef struct moments {
    parts products[QB_TERMS][QB_TERMS], sums[QB_TERMS], signed_sums[QB_TERMS];
} moments;

INLINE void add_block(const qb_probe *probe, const uint32_t *integrals, const float *masses,
                      int vectors, float centre, moments *m) {
    vf32 cells[QB_TERMS][BLOCK / LANES], weighted[2][BLOCK / LANES];
    for (int i = 0; i < probe->count; i++)
        for (int v = 0; v < vectors; v++)
            cells[i][v] =
                __builtin_convertvector((vi32)cell_sums(probe, i, integrals + v * LANES), vf32) -
                centre;
    for (int i = 0; i < probe->count; i += 2) {
        for (int row = 0; row < 2; row++)
            for (int v = 0; v < vectors; v++) {
                vi32 mass = ((const vi32 *)masses)[v];
                weighted[row][v] = cells[i + row][v] * (vf32)(mass & INT32_MAX);
                m->sums[i + row].of[v % PARTS] += weighted[row][v];
                m->signed_sums[i + row].of[v % PARTS] += cells[i + row][v] * (vf32)mass;
            }
        for (int j = 0; j <= i; j += 4)
            for (int part = 0; part < PARTS; part++) {
                vf32 sums[8] = {{0}};
                for (int v = part; v < vectors; v += PARTS)
                    UNROLLED for (int k = 0; k < 8; k++) sums[k] +=
                        weighted[k / 4][v] * cells[j + k % 4][v];
                UNROLLED for (int k = 0; k < 8; k++) m->products[i + k / 4][j + k % 4].of[part] +=
                    sums[k];
            }
    }
}

/* Regresses the class on every channel of every cell. */
static void discriminate(const qb_windows *windows, const float *masses, moments *m,
                         qb_rectangle *r) {
    int size = r->rows * r->columns * QB_CHANNELS;
    for (int k = 0; k < size; k++)
        r->weights[k] = 1;
    qb_probe probe;
    qb_make_probe(r, windows->strides, &probe);
    for (int64_t first = 0; first < windows->padded; first += BLOCK)
        add_block(&probe, windows->integrals + first, masses + first,
                  (int)QB_MIN(BLOCK, windows->padded - first) / LANES,
                  (float)(64 * r->height * r->width), m);
    parts balance = {0};
    for (int64_t v = 0; v < windows->padded / LANES; v++)
        balance.of[v % PARTS] += ((const vf32 *)masses)[v];

    double matrix[QB_TERMS][QB_TERMS + 1], means[QB_TERMS], variance = 0, largest = 1e-300;
    for (int i = 0; i < size; i++) {
        means[i] = total_of(&m->sums[i]);
        for (int j = 0; j <= i; j++)
            matrix[i][j] = matrix[j][i] = total_of(&m->products[i][j]) - means[i] * means[j];
        matrix[i][size] = total_of(&m->signed_sums[i]) - means[i] * total_of(&balance);
        variance += fabs(matrix[i][i]) / size;
    }
    for (int i = 0; i < size; i++)
        matrix[i][i] = fabs(matrix[i][i]) + SHRINKAGE * variance + r->height * r->width;
    solve(matrix, size);
    for (int i = 0; i < size; i++)
        largest = fmax(largest, fabs(matrix[i][size]));
    for (int i = 0; i < size; i++)
        r->weights[i] =
            isfinite(matrix[i][size]) ? (int32_t)lrint(15 * matrix[i][size] / largest) : 0;
}

static void place_bins(const int32_t *sums, const float *masses, int64_t count, qb_rectangle *r) {
    parts first = {0}, second = {0};
    for (int64_t v = 0; v < count / LANES; v++) {
        vf32 values = __builtin_convertvector(((const vi32 *)sums)[v] - sums[0], vf32);
        vf32 weighted = values * (vf32)(((const vi32 *)masses)[v] & INT32_MAX);
        first.of[v % PARTS] += weighted;
        second.of[v % PARTS] += weighted * values;
    }
    double mean = total_of(&first), deviation = sqrt(fmax(0, total_of(&second) - mean * mean));
    r->step = (int32_t)(2 * REACH * deviation / QB_BINS) + 1;
    r->low = (int32_t)(sums[0] + mean) - r->step * (QB_BINS / 2);
}

bool KERNEL(fit_rectangle)(const qb_windows *windows, const float *masses, qb_rectangle *r,
                           float *histogram) {
    QB_SCRATCH(scratch);
    qb_probe probe;
    qb_make_probe(r, windows->strides, &probe);
    int32_t *sums = QB_NEW(&scratch, int32_t, windows->padded);
    moments *m = probe.count ? NULL : QB_ZEROS(&scratch, moments, 1);
    if (scratch.failed)
        return false;
    if (m) {
        discriminate(windows, masses, m, r);
        qb_make_probe(r, windows->strides, &probe);
    }
    memset(sums, 0, (size_t)windows->padded * sizeof *sums);
    for (int term = 0; term < probe.count; term++)
        for (int64_t n = 0; n < windows->padded; n += LANES)
            *(vu32 *)(sums + n) +=
                cell_sums(&probe, term, windows->integrals + n) * (uint32_t)probe.weights[term];
    place_bins(sums, masses, windows->padded, r);
    qb_make_probe(r, windows->strides, &probe);
    for (int64_t n = 0; n < windows->padded; n += LANES)
        *(vi32 *)(sums + n) =
            2 * bins_of(&probe, *(vi32 *)(sums + n)) - (*(const vi32 *)(masses + n) >> 31);
    /* Several copies, so that an addition seldom waits for the one before. */
    float copies[4][2 * QB_BINS] = {{0}};
    for (int64_t n = 0; n < windows->padded; n += 4)
        UNROLLED for (int k = 0; k < 4; k++) copies[k][sums[n + k]] += masses[n + k];
    for (int k = 0; k < 2 * QB_BINS; k++)
        histogram[k] = fabsf(copies[0][k] + copies[1][k] + copies[2][k] + copies[3][k]);
    return true;
}
