/* Checks of the structures that several entry points take. */
#include "training/training.h"

qb_status qb_check_column(const qb_table *table, int32_t j, qb_error *error) {
    QB_REQUIRE(j >= 0 && j < table->num_columns, "the table has no column %d", j);
    const qb_column *column = &table->columns[j];
    QB_REQUIRE((unsigned)column->dtype <= QB_UINT8, "column %d has an unknown type", j);
    for (int64_t k = 0; k < column->num_stored; k++)
        QB_REQUIRE(column->rows[k] > (k ? column->rows[k - 1] : -1) &&
                       column->rows[k] < table->num_rows,
                   "the rows of sparse column %d must rise and lie within the table", j);
    return QB_OK;
}

qb_status qb_check_table(const qb_table *table, qb_error *error) {
    QB_REQUIRE(table && table->num_rows >= 1 && table->num_columns >= 1, "the table is empty");
    for (int32_t j = 0; j < table->num_columns; j++)
        QB_TRY(qb_check_column(table, j, error));
    return QB_OK;
}

qb_status qb_check_edges(const qb_edges *edges, qb_error *error) {
    QB_REQUIRE(edges && edges->num_columns >= 1 && edges->offsets[0] == 0,
               "the edges' offsets must start at 0");
    for (int32_t j = 0; j < edges->num_columns; j++) {
        int64_t count = edges->offsets[j + 1] - edges->offsets[j];
        QB_REQUIRE(count >= 0 && count <= QB_MAX_EDGES, "column %d must have 0 to %d edges", j,
                   QB_MAX_EDGES);
    }
    return QB_OK;
}

qb_status qb_check_rules(const qb_rules *rules, int32_t num_columns, qb_error *error) {
    QB_REQUIRE(rules && rules->count >= 0 && rules->width >= 1 && rules->width <= QB_MAX_CONDITIONS,
               "rules must have 1 to %d slots", QB_MAX_CONDITIONS);
    for (int64_t k = 0; k < (int64_t)rules->count * rules->width; k++)
        QB_REQUIRE(rules->conditions[k].column < num_columns,
                   "a rule reads column %d, which does not exist", rules->conditions[k].column);
    return QB_OK;
}

int64_t qb_stored_before(const qb_column *column, int64_t row) {
    int64_t low = 0, high = column->num_stored;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (column->rows[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
