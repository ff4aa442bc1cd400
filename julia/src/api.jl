const METHODS = (:greedy, :anneal, :tabu, :both)

function search(make_problem, method, time_limit, effort, rng, parent)
    method in METHODS || throw(ArgumentError("method must be one of $METHODS, not $method"))
    time_limit >= 0 || throw(ArgumentError("time_limit must be 0 or more"))
    began = time_ns()
    problem = make_problem()
    layout = start(problem)
    n = num_items(problem)
    (method == :greedy || n == 0 || num_places(problem) == 1) && return layout.places
    budget = Budget(effort * min(n, 200) * (n + 10.0), time_limit, began, parent)
    method == :both && return both(layout, budget, rng)
    return method == :anneal ? anneal(layout, budget, rng) : tabu(layout, budget, rng)
end

"""
    embed(couplings, graph::Graph; method=:greedy, time_limit=Inf, effort=500, rng)

Give each variable a qubit of its own, so that the edges keep as much of the couplings' absolute
weight as the method can find. Returns `(; qubits, retained)`, where `retained` is the share kept.

`method` is `:greedy`, `:anneal`, `:tabu`, or `:both` for rounds of the last two. The
searches start from the greedy placement, and use all of a finite `time_limit` (seconds). Without
one, they price about `effort` moves for each pair of variables, and `rng` fixes the result.

# Examples
```julia
julia> embed([0 5 1; 5 0 4; 1 4 0], Graph(3, [(1, 2), (2, 3)])).retained
0.9
```
"""
function embed(couplings::AbstractMatrix, graph::Graph; method::Symbol=:greedy,
               time_limit::Real=Inf, effort::Real=500,
               rng::AbstractRNG=default_rng(), parent::Int=0)
    qubits = search(() -> Assignment(couplings, graph), method, time_limit, effort, rng, parent)
    kept = total = 0.0
    for j in eachindex(qubits), i in 1:(j - 1)
        total += abs(couplings[i, j])
        kept += abs(couplings[i, j]) * distance(graph, qubits[i], qubits[j])
    end
    return (; qubits, retained=total == 0 ? 1.0 : kept / total)
end

"""
    quadratic_assignment(flows, distances; method=:both, time_limit=Inf, effort=20_000, rng)

Search for distinct places `p` that minimise the sum of `flows[i, j] * distances[p[i], p[j]]`.
Neither matrix need be symmetric, and there may be more places than items. Returns
`(; places, cost)`. The keywords are those of [`embed`](@ref).
"""
function quadratic_assignment(flows::AbstractMatrix, distances::AbstractMatrix;
                              method::Symbol=:both, time_limit::Real=Inf, effort::Real=20_000,
                              rng::AbstractRNG=default_rng(), parent::Int=0)
    places = search(() -> Assignment(flows, distances), method, time_limit, effort, rng, parent)
    return (; places, cost=sum(flows .* distances[places, places]))
end
