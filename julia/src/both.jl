"""
Rounds of tabu search that start in turn from an anneal and from a random layout. Annealing suits
smooth problems, but can lead every time to the same wrong valley.
"""
function both(layout::Layout, budget::Budget, rng::AbstractRNG)
    (; problem) = layout
    n, m = num_items(problem), num_places(problem)
    shares = isfinite(budget.seconds) ? budget.seconds / (2e-6 * max(n, 10)^3) : 4
    rounds = floor(Int, clamp(shares, 1, 1e6))
    best = copy(layout.places)
    for round in 1:rounds
        left = max(0, budget.seconds - (time_ns() - budget.start) / 1e9) / (rounds - round + 1)
        part(share) = Budget(share * budget.work / rounds, share * left, time_ns(), budget.parent)
        whole = part(1.0)
        places = isodd(round) ? anneal(layout, part(0.6), rng) : randperm(rng, m)[1:n]
        layout = Layout(problem, tabu(Layout(problem, places), whole, rng))
        if total_cost(problem, layout.places) < total_cost(problem, best)
            best = copy(layout.places)
        end
    end
    return best
end

function total_cost(problem::Assignment, places)
    total = sum(problem.linear .* problem.sites[places])
    for (flows, distances) in zip(problem.flows, problem.distances)
        for j in eachindex(places), i in eachindex(places)
            total += flows[i, j] * distance(distances, places[i], places[j]) / 2
        end
    end
    return total
end
