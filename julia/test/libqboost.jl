@testset "libqboost" begin
    rng, n = Xoshiro(6), 8
    Q = randn(rng, n, n)
    energies = sort([x' * Q * x + 2 for x in (digits(k; base=2, pad=n) for k in 0:(2^n - 1))])
    for solver in (:tabu, :anneal, :quantum, :branch, :exact, :auto)
        found = solve(Q; solver, offset=2, num_reads=8, num_threads=2, rng)
        @test minimum(found.energies) ≈ energies[1]
        @test found.energies ≈ [x' * Q * x + 2 for x in eachcol(found.states)]
        @test found.proven == (solver in (:branch, :exact, :auto))
    end
    heard = Float64[]
    solve(Q; solver=:auto, effort=0.01, callback=(x, energy) -> push!(heard, x' * Q * x, energy))
    @test heard[(end - 1):end] ≈ fill(energies[1] - 2, 2)
    @test_throws "enough" solve(Q; solver=:auto, callback=(x, energy) -> error("enough"))
    @test solve(Q; solver=:lowest, offset=2, num_reads=5).energies ≈ energies[1:5]
    @test solve(Q; solver=:boltzmann, offset=2, beta=0.5).log_partition ≈
          log(sum(exp, -0.5 * energies))
    @test solve(16, 1:16, [2:16; 1], fill(-1, 16); spin=true, solver=:exact).energies == [-16]
    @test solve(Q; num_sweeps=0, initial_states=ones(n, 1)).states == ones(n, 1)
    measured = solve([1;;]; spin=true, solver=:quantum, betas=ones(40), fields=fill(2, 40),
                     num_reads=20_000, rng)
    @test sum(measured.states) / 20_000 ≈ -tanh(√5) / √5 atol = 0.03
    @test_throws "finite" solve([NaN;;])
    @test_throws "num_raeds" solve(Q; num_raeds=2)
    @test_throws "num_reads" solve(Q; num_reads=0)
end
