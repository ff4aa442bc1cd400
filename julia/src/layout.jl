"""
Where the items are, and `costs[i, q]`: what item `i` would cost at place `q`, given the others.
A move is priced in constant time, and making it updates only the places that it affects.
"""
struct Layout{D}
    problem::Assignment{D}
    places::Vector{Int}  # of each item; 0 if it is not placed yet
    items::Vector{Int}   # at each place; 0 if it is free
    costs::Matrix{Float64}
    change::Vector{Float64}
end

function Layout(problem::Assignment)
    n, m = num_items(problem), num_places(problem)
    n <= m || throw(ArgumentError("$n variables do not fit on $m places"))
    costs = [own * site for own in problem.linear, site in problem.sites]
    return Layout(problem, zeros(Int, n), zeros(Int, m), costs, zeros(n))
end

@inline function add_to_place!(layout::Layout, place, factor)
    costs, change = layout.costs, layout.change
    @inbounds @simd for i in eachindex(change)
        costs[i, place] += factor * change[i]
    end
end

"Adds `change` times the distance to `to`, less the distance to `from` unless that is 0."
function spread!(layout::Layout, graph::Graph, from, to)
    foreach(place -> add_to_place!(layout, place, 1.0), graph.neighbours[to])
    from == 0 || foreach(place -> add_to_place!(layout, place, -1.0), graph.neighbours[from])
end

function spread!(layout::Layout, distances::Matrix, from, to)
    @inbounds for place in axes(distances, 1)
        factor = distances[place, to] - (from == 0 ? 0.0 : distances[place, from])
        factor == 0 || add_to_place!(layout, place, factor)
    end
end

"Moves an item to a place. Any item that is there takes its old place."
function move!(layout::Layout, item, to)
    from, other = layout.places[item], layout.items[to]
    for (flows, distances) in zip(layout.problem.flows, layout.problem.distances)
        @inbounds @simd for i in eachindex(layout.change)
            layout.change[i] = flows[i, item] - (other == 0 ? 0.0 : flows[i, other])
        end
        spread!(layout, distances, from, to)
    end
    layout.places[item], layout.items[to] = to, item
    from == 0 || (layout.items[from] = other)
    other == 0 || (layout.places[other] = from)
    return layout
end

"The rise in cost that `move!` would bring."
@inline function price(layout::Layout, item, to)
    (; problem, costs) = layout
    @inbounds begin
        from, other = layout.places[item], layout.items[to]
        rise = costs[item, to] - costs[item, from]
        other == 0 && return rise
        rise += costs[other, from] - costs[other, to]
        return rise + problem.mutual[other, item] * distance(problem.around, to, from)
    end
end

function Layout(problem::Assignment, places::Vector{Int})
    layout = Layout(problem)
    foreach(item -> move!(layout, item, places[item]), eachindex(places))
    return layout
end
