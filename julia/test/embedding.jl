kept(J, edges, p) =
    sum(abs(J[i, j]) * ((p[i], p[j]) in edges) for i in eachindex(p), j in eachindex(p))
random_edges(rng, m, share) = [(a, b) for a in 1:m for b in 1:(a - 1) if rand(rng) < share]
random_couplings(rng, n) = (J = randn(rng, n, n); J + J')

"The paper's rule, with every pair scored afresh at each step."
function plain_greedy(J, edges, m)
    n, placed = size(J, 1), Dict{Int,Int}()
    adjacent(a, b) = (a, b) in edges || (b, a) in edges
    first = argmax(i -> sum(abs, J[i, :]) - abs(J[i, i]), 1:n)
    placed[first] = argmax(q -> count(r -> adjacent(q, r), 1:m), 1:m)
    while length(placed) < n
        free = [(i, q) for i in 1:n, q in 1:m if !haskey(placed, i) && q ∉ values(placed)]
        gain((i, q)) = sum(abs(J[i, j]) * adjacent(q, r) for (j, r) in sort!(collect(placed)))
        i, q = argmax(gain, free)
        placed[i] = q
    end
    return [placed[i] for i in 1:n]
end

@testset "greedy follows the paper's rule" begin
    rng = Xoshiro(3)
    for _ in 1:10
        J, edges = random_couplings(rng, 12), random_edges(rng, 16, 0.4)
        @test embed(J, Graph(16, edges)).qubits == plain_greedy(J, edges, 16)
    end
end

@testset "$method reaches brute force" for method in (:anneal, :tabu)
    rng = Xoshiro(4)
    for _ in 1:10
        m = rand(rng, 5:8)
        J, edges = random_couplings(rng, 5), random_edges(rng, m, 0.5)
        found = embed(J, Graph(m, edges); method, rng)
        total = sum(abs(J[i, j]) for i in 1:5 for j in 1:(i - 1))
        @test found.retained * total ≈ kept(J, edges, found.qubits)
        @test found.retained * total ≈ maximum(p -> kept(J, edges, p), arrangements(5, m))
    end
end

@testset "corner cases for $method" for method in QBoost.METHODS
    @test embed(zeros(0, 0), Graph(0, []); method) == (; qubits=Int[], retained=1.0)
    @test sort(embed(zeros(4, 4), Graph(4, []); method).qubits) == 1:4
    J, graph = random_couplings(Xoshiro(5), 30), Graph(40, random_edges(Xoshiro(5), 40, 0.1))
    @test embed(J, graph; method, rng=Xoshiro(1)) == embed(J, graph; method, rng=Xoshiro(1))
    @test embed(J, graph; method, time_limit=0).retained >= embed(J, graph).retained
    @test_throws "symmetric" embed([0 1; 2 0], graph; method)
end
