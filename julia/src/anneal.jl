const VARIATES = 2048

"The shares of uphill moves to accept, at first and at last, times the number of items."
acceptances(::Assignment{Graph}) = (0.3, 0.1)
acceptances(::Assignment{<:Matrix}) = (3.0, 0.1)

"A place worth trying. On a graph with room to spare, those are next to the places in use."
@inline function draw_place(layout::Layout, bits::UInt64)
    below(count, shift) = Int((((bits >> shift) & 0x1fffff) * count) >> 21) + 1
    n, m = length(layout.places), length(layout.items)
    @inbounds if layout.problem.around isa Graph && 4n < 3m
        near = nearby(layout.problem.around, layout.places[below(n, 21)])
        isempty(near) || return Int(near[below(length(near), 42)])
    end
    return below(m, 21)
end

"""
Simulated annealing on swaps. The temperature is steered so that the share of uphill moves accepted
falls geometrically over the budget, which fits it to any scale.
"""
function anneal(layout::Layout, budget::Budget, rng::AbstractRNG)
    n = length(layout.places)
    best, lowest, cost = copy(layout.places), 0.0, 0.0
    places = [draw_place(layout, bits) for bits in rand(rng, UInt64, 256)]
    sizes = [abs(price(layout, rand(rng, 1:n), to)) for to in places]
    temperature = max(sum(sizes) / length(sizes), floatmin()) / 8
    hot, cold = acceptances(layout.problem)
    visits = 20 + 200 ÷ n
    work, batch = 0.0, visits * n
    # A visit offers one place to every item, against a run of these variates.
    variates = randexp(rng, VARIATES + n)
    while (done = spent(budget, work)) < 1
        climbs = 0
        for _ in 1:visits
            bits = rand(rng, UInt64)
            to, offset = draw_place(layout, bits), Int(bits % VARIATES)
            @inbounds for item in 1:n
                rise = price(layout, item, to)
                rise > temperature * variates[offset + item] && continue
                to == layout.places[item] && continue
                if rise > 0
                    cost < lowest && (lowest = cost; copyto!(best, layout.places))
                    climbs += 1
                end
                move!(layout, item, to)
                cost += rise
            end
        end
        wanted = batch * min(hot / n + 4 / n^2, 0.3) * (cold / hot)^done
        temperature *= exp(0.05 * clamp((wanted - climbs) / (wanted + 2), -1, 1))
        work += batch
    end
    return cost < lowest ? layout.places : best
end
