/* Scores rows one at a time with an exported scorecard of two classes. */
#include "model.c"

void score(int rows, const double *numbers, const char *const *texts, double *chances) {
    for (long row = 0; row < rows; row++)
        model_predict(numbers + row * model_num_numbers, texts + row * model_num_texts,
                      chances + 2 * row);
}
