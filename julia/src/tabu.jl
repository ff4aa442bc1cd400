"""
Robust tabu search, after Taillard (1991). A move is barred if it returns every item that it moves
to a place that it left lately, unless it gives a new best. When the search stalls, it goes on from
a few random swaps of the best layout.
"""
function tabu(layout::Layout, budget::Budget, rng::AbstractRNG)
    n, m = length(layout.places), length(layout.items)
    best, lowest, cost = copy(layout.places), 0.0, 0.0
    barred_until = zeros(Int, n, m)
    work, idle, clock_steps = 0.0, 0, 1 + 20_000 ÷ (n * m)
    patience = 5.0n
    for step in Iterators.countfrom(1)
        step % clock_steps == 0 && spent(budget, work) >= 1 && break
        work += n * m / 2
        rise, item, to = best_move(layout, barred_until, step, lowest - cost)
        if item != 0
            tenure() = step + 1 + floor(Int, 2.5n * rand(rng)^2)
            barred_until[item, layout.places[item]] = tenure()
            layout.items[to] == 0 || (barred_until[layout.items[to], to] = tenure())
            move!(layout, item, to)
            cost += rise
        end
        if cost < lowest - 1e-12 * abs(lowest)
            lowest, idle = cost, 0
            copyto!(best, layout.places)
        elseif (idle += 1) > patience
            cost, idle = lowest + shake!(layout, best, rng), 0
            patience = n * 32^rand(rng) / 2  # rugged problems want short runs, and smooth ones long
        end
    end
    return best
end

"The cheapest move that is allowed: its price, its item (0 if there is none) and its place."
function best_move(layout::Layout, barred_until, step, aspiration)
    best, best_item, best_place = Inf, 0, 0
    (; places, items) = layout
    @inbounds for to in eachindex(items)
        other = items[to]
        # Each swap is seen from the place of its later item.
        for item in 1:(other == 0 ? length(places) : other - 1)
            rise = price(layout, item, to)
            rise < best || continue
            barred = barred_until[item, to] > step &&
                     (other == 0 || barred_until[other, places[item]] > step)
            barred && rise >= aspiration && continue
            best, best_item, best_place = rise, item, to
        end
    end
    return best, best_item, best_place
end

"Returns to `places`, makes random moves from there, and gives their total price."
function shake!(layout::Layout, places, rng::AbstractRNG)
    for (item, place) in enumerate(places)
        layout.places[item] == place || move!(layout, item, place)
    end
    n, total = length(places), 0.0
    for _ in 1:rand(rng, 2:(2 + n ÷ 3))
        item, to = rand(rng, 1:n), draw_place(layout, rand(rng, UInt64))
        to == layout.places[item] && continue
        total += price(layout, item, to)
        move!(layout, item, to)
    end
    return total
end
