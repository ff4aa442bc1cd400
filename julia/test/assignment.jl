cost_of(A, B, p) = sum(A[i, j] * B[p[i], p[j]] for i in eachindex(p), j in eachindex(p))

function random_instance(rng, n, m)
    A, B = rand(rng, -3:9, n, n), rand(rng, 0:9, m, m)
    return rand(rng, Bool) ? A + A' : A, rand(rng, Bool) ? B + B' : B
end

@testset "a move's price is the change in cost" begin
    rng = Xoshiro(1)
    for _ in 1:40
        n = rand(rng, 1:9)
        A, B = random_instance(rng, n, n + rand(rng, 0:2))
        layout = QBoost.start(QBoost.Assignment(A, B))
        for _ in 1:10
            item, to = rand(rng, 1:n), rand(rng, axes(B, 1))
            expected = cost_of(A, B, layout.places) + QBoost.price(layout, item, to)
            to == layout.places[item] || QBoost.move!(layout, item, to)
            @test cost_of(A, B, layout.places) == expected
        end
    end
end

@testset "$method reaches brute force" for method in (:anneal, :tabu, :both)
    rng = Xoshiro(2)
    for _ in 1:20
        n = rand(rng, 1:6)
        A, B = random_instance(rng, n, n + rand(rng, 0:1))
        found = quadratic_assignment(A, B; method, rng)
        @test allunique(found.places)
        @test found.cost == minimum(p -> cost_of(A, B, p), arrangements(n, size(B, 1)))
    end
end

@testset "bad input names the cause" begin
    @test_throws "do not fit" quadratic_assignment(ones(3, 3), ones(2, 2))
    @test_throws "finite" quadratic_assignment([NaN;;], [1;;])
    @test_throws "square" quadratic_assignment(ones(2, 3), ones(3, 3))
    @test_throws "method" quadratic_assignment([1;;], [1;;]; method=:best)
end
