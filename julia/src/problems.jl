"""
    Graph(num_nodes, edges)

A hardware graph on the nodes `1:num_nodes`, from pairs of nodes. Loops and repeats are ignored.
"""
struct Graph
    neighbours::Vector{Vector{Int32}}
    adjacent::BitMatrix
end

function Graph(num_nodes::Integer, edges)
    graph = Graph([Int32[] for _ in 1:num_nodes], falses(num_nodes, num_nodes))
    for (a, b) in edges
        1 <= a <= num_nodes && 1 <= b <= num_nodes ||
            throw(ArgumentError("the edge ($a, $b) is not within 1:$num_nodes"))
        (a == b || graph.adjacent[a, b]) && continue
        graph.adjacent[a, b] = graph.adjacent[b, a] = true
        push!(graph.neighbours[a], b)
        push!(graph.neighbours[b], a)
    end
    return graph
end

# The heuristics see a graph, or a matrix of distances, only through these.
num_places(graph::Graph) = length(graph.neighbours)
num_places(distances::Matrix) = size(distances, 1)
reach(graph::Graph, place) = Float64(length(graph.neighbours[place]))
reach(distances::Matrix, place) = sum(abs, view(distances, :, place))
nearby(graph::Graph, place) = graph.neighbours[place]
nearby(distances::Matrix, place) = axes(distances, 1)
Base.@propagate_inbounds distance(graph::Graph, a, b) = Float64(graph.adjacent[a, b])
Base.@propagate_inbounds distance(distances::Matrix, a, b) = distances[a, b]

"""
The cost of putting each item `i` at its own place `p[i]`: the sum of `linear[i] * sites[p[i]]`,
and over the terms and pairs `i < j`, of `flows[i, j] * distance(p[i], p[j])`.

An asymmetric problem has two terms, each the other's transpose; then the sum over all pairs counts
half. `mutual` and `around` give a pair's own share of a swap.
"""
struct Assignment{D}
    flows::Vector{Matrix{Float64}}
    distances::Vector{D}
    mutual::Matrix{Float64}
    around::D
    linear::Vector{Float64}
    sites::Vector{Float64}
end

num_items(problem::Assignment) = length(problem.linear)
num_places(problem::Assignment) = length(problem.sites)

function hollow(matrix::AbstractMatrix, name)
    size(matrix, 1) == size(matrix, 2) || throw(ArgumentError("$name must be square"))
    all(isfinite, matrix) || throw(ArgumentError("$name must be finite"))
    result = Matrix{Float64}(matrix)
    result[1:(size(result, 1) + 1):end] .= 0
    return result
end

diagonal(matrix) = Float64[matrix[i, i] for i in axes(matrix, 1)]

function Assignment(flows::AbstractMatrix, distances::AbstractMatrix)
    A, B = hollow(flows, "flows"), hollow(distances, "distances")
    At, Bt = permutedims(A), permutedims(B)
    terms = B == Bt ? ([A + At], [B]) : A == At ? ([A], [B + Bt]) : ([A, At], [B, Bt])
    return Assignment(terms..., A + At, B + Bt, diagonal(flows), diagonal(distances))
end

"Keeping the most weight is the least cost when flows are minus the sizes of the couplings."
function Assignment(couplings::AbstractMatrix, graph::Graph)
    A = hollow(couplings, "couplings")
    A .= .-abs.(A)
    A == permutedims(A) || throw(ArgumentError("couplings must be symmetric"))
    return Assignment([A], [graph], 2 .* A, graph, zeros(size(A, 1)), zeros(num_places(graph)))
end
