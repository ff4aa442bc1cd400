"""A scorecard as one C99 file. Users' text appears only in string literals."""

import re
from collections.abc import Iterable
from string import Template

from pyqboost.boosting.cards.card import Card, Case
from pyqboost.boosting.cards.exports import refuse_nul

_SOURCE = Template("""\
/* A pyqboost scorecard, to #include in C or C++.
 *
 * A row is two arrays, in the order of the two lists of names below: its numbers, with NAN for a
 * missing one, and its texts in UTF-8, with NULL for a missing one. Do not use -ffast-math. */
#ifndef ${name}_SCORECARD
#define ${name}_SCORECARD

#include <math.h>
#include <string.h>

enum {
    ${name}_num_numbers = $num_numbers,
    ${name}_num_texts = $num_texts,
    ${name}_num_outputs = $num_outputs,
    ${name}_num_classes = $num_classes
};

static const char *const ${name}_numbers[] = {$numbers};
static const char *const ${name}_texts[] = {$texts};
static const char *const ${name}_classes[] = {$classes};

static inline int ${name}_is(const char *text, const char *category) {
    return text && text[0] == category[0] && !strcmp(text, category);
}

/* Writes the total points: one number for two classes, and otherwise one for each class. */
static inline void ${name}_points(const double *numbers, const char *const *texts, int *points) {
    int total[${name}_num_outputs] = {0};
    (void)numbers, (void)texts, (void)${name}_numbers, (void)${name}_texts, (void)${name}_classes;
$rules    memcpy(points, total, sizeof total);
}

/* Returns the predicted class's place in ${name}_classes. Writes the probability of each class,
 * unless `chances` is NULL. */
static inline int ${name}_predict(const double *numbers, const char *const *texts,
        double *chances) {
    int points[${name}_num_outputs];
    ${name}_points(numbers, texts, points);
$ending}

#endif
""")
_TWO_CLASSES = Template("""\
    if (chances) {
        double odds = exp(fmin($intercept + $scale * points[0], 700));
        chances[$negative] = 1 / (1 + odds);
        chances[$positive] = odds * chances[$negative];
    }
    return points[0] >= $cut ? $positive : $negative;
""")
_MORE_CLASSES = Template("""\
    static const double links[][2] = {$links};
    double scores[$count], sum = 0;
    int best = 0;
    for (int k = 0; k < $count; k++) {
        scores[k] = links[k][0] + links[k][1] * points[k];
        best = scores[k] > scores[best] ? k : best;
    }
    for (int k = 0; chances && k < $count; k++)
        sum += chances[k] = exp(scores[k] - scores[best]);
    for (int k = 0; chances && k < $count; k++)
        chances[k] /= sum;
    return best;
""")


def _literal(text: str) -> str:
    """Octal spells all else, and also the question marks that could make a trigraph."""
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda m: b"\\%03o" % m[0][0], refuse_nul(text).encode())
    return f'"{escaped.decode()}"'


def _listed(texts: Iterable[object]) -> str:
    return "".join(f"\n    {_literal(str(text))}," for text in texts) + "\n    NULL"


def _test(case: Case, place: int, name: str) -> str:
    if case.categories is not None:
        tests = [f"{name}_is(texts[{place}], {_literal(text)})" for text in case.texts]
        return " || ".join(tests + [f"!texts[{place}]"] * case.if_missing)
    ends = (">", case.low), ("<=", case.high)
    tests = [f"numbers[{place}] {sign} {end!r}" for sign, end in ends if end is not None]
    return " && ".join(tests) or f"!isnan(numbers[{place}])"


def write(card: Card, name: str = "model") -> bytes:
    """`name` starts every identifier."""
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise ValueError(f"the name must be a C identifier, not {name!r}")
    numbers = sorted({case.column for case in card.cases if case.categories is None})
    texts = sorted({case.column for case in card.cases} - set(numbers))
    places = {column: place for own in (numbers, texts) for place, column in enumerate(own)}
    rules = ""
    for case in card.cases:
        test = _test(case, places[case.column], name)
        if card.binary:
            rules += f"    total[0] += {case.points[0]} * ({test});\n"
        else:
            sums = ", ".join(f"total[{k}] += {own}" for k, own in enumerate(case.points) if own)
            rules += f"    if ({test})\n        {sums};\n"
    if card.binary:
        (intercept, scale), up = card.links[0], card.positive
        ending = _TWO_CLASSES.substitute(
            intercept=intercept, scale=scale, cut=card.cut, positive=up, negative=1 - up
        )
    else:
        links = ", ".join(f"{{{intercept!r}, {scale!r}}}" for intercept, scale in card.links)
        ending = _MORE_CLASSES.substitute(links=links, count=len(card.classes))
    return _SOURCE.substitute(
        name=name,
        num_numbers=len(numbers),
        num_texts=len(texts),
        num_outputs=len(card.outputs),
        num_classes=len(card.classes),
        numbers=_listed(card.names[column] for column in numbers),
        texts=_listed(card.names[column] for column in texts),
        classes=_listed(card.classes),
        rules=rules,
        ending=ending,
    ).encode()
