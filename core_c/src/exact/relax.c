/* Writes an Ising energy as a constant plus a sum of squares. */
#include "exact/branch.h"

enum {
    SIDE = QB_SPINS + 1,
    RANK = 12,
    SWEEPS = 60
};

/* The semidefinite relaxation gives each spin a unit vector. At its optimum, the length of the pull
 * on each vector is the diagonal that just makes the matrix positive semidefinite. */
static void find_diagonal(int side, double (*matrix)[SIDE], double *diagonal) {
    double vectors[SIDE][RANK];
    qb_random random = {0};
    for (int i = 0; i < side; i++)
        for (int r = 0; r < RANK; r++)
            vectors[i][r] = qb_random_unit(&random) - 0.5;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int i = 0; i < side; i++) {
            double pull[RANK] = {0}, square = 0;
            for (int j = 0; j < side; j++)
                for (int r = 0; r < RANK; r++)
                    pull[r] -= matrix[i][j] * vectors[j][r];
            for (int r = 0; r < RANK; r++)
                square += pull[r] * pull[r];
            diagonal[i] = sqrt(square);
            for (int r = 0; square > 0 && r < RANK; r++)
                vectors[i][r] = pull[r] / diagonal[i];
        }
    }
}

/* A Cholesky factorisation that takes the smallest pivot first, which leaves the large ones near
 * the root of the search. Row k of `rows` is square k. False if the matrix is not definite. */
static bool factorise(int n, double (*matrix)[SIDE], const double *diagonal, double (*rows)[SIDE],
                      int32_t *order) {
    double rest[SIDE][SIDE];
    bool used[SIDE] = {0};
    for (int i = 0; i <= n; i++) {
        memcpy(rest[i], matrix[i], (n + 1) * sizeof **rest);
        rest[i][i] = diagonal[i];
    }
    for (int k = 0; k <= n; k++) {
        int pivot = n;
        for (int i = 0; i < n; i++)
            if (!used[i] && (pivot == n || rest[i][i] < rest[pivot][pivot]))
                pivot = i;
        if (!(rest[pivot][pivot] > 1e-9))
            return false;
        double root = sqrt(rest[pivot][pivot]);
        for (int i = 0; i <= n; i++)
            rows[k][i] = used[i] ? 0 : rest[pivot][i] / root;
        for (int i = 0; i <= n; i++)
            for (int j = 0; j <= n; j++)
                rest[i][j] -= rows[k][i] * rows[k][j];
        used[order[k] = pivot] = true;
    }
    return true;
}

void qb_relax(int n, double (*matrix)[SIDE], int32_t *order, qb_spins *spins) {
    double diagonal[SIDE], rows[SIDE][SIDE];
    int32_t pivots[SIDE];
    find_diagonal(n + 1, matrix, diagonal);
    for (double shift = 1e-4; !factorise(n, matrix, diagonal, rows, pivots); shift *= 1.5)
        for (int i = 0; i <= n; i++)
            diagonal[i] += shift * (diagonal[i] + 1e-3);
    for (int k = 0; k < n; k++)
        order[k] = pivots[k];
    spins->floor = rows[n][n] * rows[n][n];
    for (int k = 0; k <= n; k++)
        spins->floor -= diagonal[k];
    for (int k = 0; k < n; k++) {
        spins->residuals[k] = rows[k][n];
        for (int i = k; i < n; i++)
            spins->factor[i][k] = rows[k][order[i]];
    }
}
