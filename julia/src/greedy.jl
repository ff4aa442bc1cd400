"""
The greedy rule of Neven et al. (2009): put the item of most weight at the best-connected place,
then keep adding the item and place that lower the cost most. If none does, start again likewise.
"""
function greedy(problem::Assignment)
    layout = Layout(problem)
    n, m = num_items(problem), num_places(problem)
    weights = [sum(abs, view(problem.mutual, :, item)) for item in 1:n]
    reaches = [reach(problem.around, place) for place in 1:m]
    taken = zeros(n)  # infinite for the placed items
    best_costs, best_items = zeros(m), zeros(Int, m)
    for _ in 1:n
        cost, place = findmin(best_costs)
        item = best_items[place]
        if !(cost < 0)
            item, place = argmax(weights), argmax(reaches)
        end
        move!(layout, item, place)
        weights[item], reaches[place], taken[item], best_costs[place] = -Inf, -Inf, Inf, Inf
        foreach(near -> best_items[near] = item, nearby(problem.around, place))
        for stale in 1:m
            best_items[stale] == item && layout.items[stale] == 0 || continue
            best_costs[stale], best_items[stale] = cheapest(layout.costs, taken, stale)
        end
    end
    return layout
end

function cheapest(costs, taken, place)
    best, found = Inf, 0
    @inbounds for item in eachindex(taken)
        cost = costs[item, place] + taken[item]
        cost < best && ((best, found) = (cost, item))
    end
    return best, found
end

"Flows and distances about their means, on which lowering the cost is a sensible greedy aim."
function centred(problem::Assignment{<:Matrix})
    mean(matrix) = sum(matrix) / max(1, length(matrix) - size(matrix, 1))
    centre(matrix) = hollow(matrix .- mean(matrix), "a term")
    flows, distances = centre.(problem.flows), centre.(problem.distances)
    (; mutual, around, linear, sites) = problem
    return Assignment(flows, distances, mutual, around, linear, sites)
end

start(problem::Assignment{Graph}) = greedy(problem)
start(problem::Assignment{<:Matrix}) = Layout(problem, greedy(centred(problem)).places)
