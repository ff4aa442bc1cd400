using QBoost
using Random
using Test

"Every way to give n items distinct places among m."
arrangements(n, m) =
    n == 0 ? [Int[]] : [[p; q] for p in arrangements(n - 1, m) for q in setdiff(1:m, p)]

@testset "QBoost" begin
    include("assignment.jl")
    include("embedding.jl")
    include("server.jl")
    include("libqboost.jl")
end
