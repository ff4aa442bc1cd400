/* Energies of 64 states at once. A term's values in 8 states make a byte, so its coefficient is
 * added to one cell of a table for each byte, and the cells are shared out only at the end. */
#include "qboost_sampling.h"
#include "runtime/support.h"

static inline void add_term(double tables[8][256], uint64_t ones, double coefficient) {
    for (int byte = 0; byte < 8; byte++)
        tables[byte][ones >> 8 * byte & 255] += coefficient;
}

/* Sums over the highest bit of the index, and then folds it away. */
static void share_out(double *table, int low, double *energies) {
    for (int bit = 7; bit >= 0; bit--) {
        double clear = 0, set = 0;
        for (int k = 0, half = 1 << bit; k < half; k++) {
            clear += table[k], set += table[k + half];
            table[k] += table[k + half];
        }
        energies[bit] = set + low * clear;
    }
}

qb_status qb_unpack_states(qb_vartype vartype, int32_t n, const double *linear, int64_t num_terms,
                           const int32_t *rows, const int32_t *columns, const double *values,
                           int64_t num_states, const uint64_t *words, int8_t *states,
                           double *energies, qb_error *error) {
    QB_REQUIRE(n >= 0 && num_terms >= 0 && num_states >= 0, "a size is negative");
    QB_REQUIRE(linear && rows && columns && values && words && states && energies,
               "a required pointer is NULL");
    for (int64_t k = 0; k < num_terms; k++)
        QB_REQUIRE((uint32_t)rows[k] < (uint32_t)n && (uint32_t)columns[k] < (uint32_t)n,
                   "term %lld names a variable that is out of range", (long long)k);
    QB_SCRATCH(scratch);
    uint8_t *bytes = QB_NEW(&scratch, uint8_t, n);
    if (scratch.failed)
        return QB_OUT_OF_MEMORY(error);
    int8_t low = vartype == QB_SPIN ? -1 : 0;
    for (int64_t first = 0; first < num_states; first += 64, words += n) {
        double tables[8][256] = {{0}}, found[8];
        for (int32_t i = 0; i < n; i++)
            add_term(tables, words[i], linear[i]);
        for (int64_t k = 0; k < num_terms; k++) {
            uint64_t u = words[rows[k]], v = words[columns[k]];
            add_term(tables, low ? ~(u ^ v) : u & v, values[k]);
        }
        for (int s = 0; s < 64 && first + s < num_states; s++) {
            if (s % 8 == 0) {
                share_out(tables[s / 8], low, found);
                for (int32_t i = 0; i < n; i++)
                    bytes[i] = (uint8_t)(words[i] >> s);
            }
            energies[first + s] = found[s % 8];
            int8_t *state = states + (first + s) * n;
            uint8_t mask = (uint8_t)(1 << s % 8);
            for (int32_t i = 0; i < n; i++)
                state[i] = (uint8_t)(bytes[i] & mask) ? 1 : low;
        }
    }
    return QB_OK;
}
