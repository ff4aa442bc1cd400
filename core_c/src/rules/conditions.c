/* Builds rules from conditions, and works out their penalties and signs. */
#include "rules/rules.h"

enum {
    WORDS = QB_CODES / 32,
    FEW_CATEGORIES = 16
};

void qb_add_codes(qb_condition *condition, int first, int end) {
    for (int word = first / 32; 32 * word < end; word++) {
        int low = QB_MAX(first - 32 * word, 0), high = QB_MIN(end - 32 * word, 32);
        condition->codes[word] |= (uint32_t)(((uint64_t)1 << high) - ((uint64_t)1 << low));
    }
}

static qb_condition intersection(qb_condition first, const qb_condition *second) {
    for (int word = 0; word < WORDS; word++)
        first.codes[word] &= second->codes[word];
    return first;
}

qb_condition qb_opposite(const qb_grammar *grammar, qb_condition condition) {
    for (int word = 0; word < WORDS; word++)
        condition.codes[word] = ~condition.codes[word];
    return intersection(condition, &grammar->seen[condition.column]);
}

qb_candidate qb_copy_rule(const qb_condition *rule, int width, int omitted) {
    qb_candidate copy = {0};
    int size = 0;
    for (int k = 0; k < width && rule[k].column >= 0; k++)
        if (k != omitted)
            copy.rule[size++] = rule[k];
    while (size < QB_MAX_CONDITIONS)
        copy.rule[size++].column = -1;
    return copy;
}

/* 1 for the numbers above a threshold, -1 for those below it, and 0 for all, none or categories. */
static int side_of(const qb_grammar *grammar, const qb_condition *condition) {
    if (grammar->categories[condition->column])
        return 0;
    int top = qb_missing_code(grammar, condition->column) - 1;
    return qb_has_code(condition, top) - qb_has_code(condition, 0);
}

/* Rules list their conditions in one order, so that equal rules have equal bytes. */
bool qb_conjoin(const qb_grammar *grammar, qb_condition *rule, int width, qb_condition condition) {
    int size = qb_rule_size(rule, width), side = side_of(grammar, &condition), k = 0;
    while (k < size && rule[k].column < condition.column)
        k++;
    for (; k < size && rule[k].column == condition.column; k++) {
        if (side_of(grammar, &rule[k]) * side >= 0) {
            rule[k] = intersection(condition, &rule[k]);
            return true;
        }
        if (side > 0 && !(k + 1 < size && rule[k + 1].column == condition.column))
            break;
    }
    if (size == width)
        return false;
    memmove(rule + k + 1, rule + k, (size - k) * sizeof *rule);
    rule[k] = intersection(condition, &grammar->seen[condition.column]);
    return true;
}

int qb_threshold_code(const qb_grammar *grammar, const qb_condition *condition) {
    int missing = qb_missing_code(grammar, condition->column), word = 0;
    uint32_t low = qb_has_code(condition, 0) ? UINT32_MAX : 0;
    while (word < WORDS && condition->codes[word] == low)
        word++;
    return word == WORDS ? missing
                         : QB_MIN(missing, 32 * word + __builtin_ctz(condition->codes[word] ^ low));
}

/* About the logarithm of the number of ways to pick `count` of `total`. */
static double log_choose(double total, double count) {
    count = fmin(count, total - count);
    return count < 1
               ? 0
               : total * log(total) - count * log(count) - (total - count) * log(total - count);
}

/* Among many categories, some will look good by chance, so those are named at full cost. */
double qb_set_penalty(const qb_grammar *grammar, int32_t column, double count) {
    double total = grammar->categories[column], few = fmin(total, FEW_CATEGORIES);
    count = fmin(count, total - count);
    if (count < 1 || (count == 1 && total == few))
        return 0;
    double among_few = log_choose(few, fmin(count, few / 2));
    return grammar->set_penalty * (among_few - log_choose(few, 1)) +
           grammar->nat * (log_choose(total, count) - among_few);
}

double qb_rule_penalty(const qb_grammar *grammar, const qb_condition *rule, int width) {
    int size = qb_rule_size(rule, width);
    double penalty = grammar->rule_penalty + grammar->condition_penalty * (size - 1);
    for (const qb_condition *own = rule; own < rule + size; own++) {
        int64_t first = qb_first_bin(grammar->edges, own->column);
        if (!grammar->categories[own->column]) {
            penalty +=
                grammar->fine_penalty * grammar->fine[first + qb_threshold_code(grammar, own)];
            continue;
        }
        const int32_t *sizes = grammar->group_sizes + first;
        double count = 0;
        for (int code = 0; code <= qb_missing_code(grammar, own->column); code++)
            count += qb_has_code(own, code) * (double)sizes[code];
        penalty += qb_set_penalty(grammar, own->column, count);
    }
    return penalty;
}

int qb_combine_signs(int first, int second) {
    return !first || first == second ? second : !second ? first : QB_CONFLICT;
}

int qb_rule_sign(const qb_grammar *grammar, const qb_condition *rule, int width) {
    int sign = 0;
    for (int k = 0, size = qb_rule_size(rule, width); k < size; k++) {
        int direction = grammar->directions[rule[k].column];
        sign = qb_combine_signs(sign,
                                ((direction > 0) - (direction < 0)) * side_of(grammar, &rule[k]));
    }
    return sign;
}

qb_status qb_rule_penalties(const qb_grammar *grammar, const qb_rules *rules, double *penalties,
                            int8_t *signs, qb_error *error) {
    QB_TRY(qb_check_edges(grammar->edges, error));
    QB_TRY(qb_check_rules(rules, grammar->edges->num_columns, error));
    for (int32_t i = 0; i < rules->count; i++) {
        penalties[i] = qb_rule_penalty(grammar, qb_rule_at(rules, i), rules->width);
        signs[i] = (int8_t)qb_rule_sign(grammar, qb_rule_at(rules, i), rules->width);
    }
    return QB_OK;
}

/* Ties go by the rules' bytes, so that the order of offers does not matter. */
static int order_of(const qb_candidate *first, const qb_candidate *second) {
    if (first->gain != second->gain)
        return first->gain > second->gain ? -1 : 1;
    return memcmp(first->rule, second->rule, sizeof first->rule);
}

void qb_consider(qb_shortlist *list, const qb_candidate *candidate) {
    int k = list->count;
    while (k > 0 && order_of(candidate, &list->items[k - 1]) < 0)
        k--;
    if (k == list->capacity || isnan(candidate->gain))
        return;
    list->count += list->count < list->capacity;
    memmove(list->items + k + 1, list->items + k, (list->count - k - 1) * sizeof *candidate);
    list->items[k] = *candidate;
}
