"""
Heuristics for quadratic assignment, and for placing variables on the qubits of a hardware graph,
with wrappers of libqboost's QUBO and Ising solvers.
"""
module QBoost

using Libdl: dlopen, dlsym
using Random: AbstractRNG, Xoshiro, default_rng, randexp, randperm

export Graph, embed, quadratic_assignment, solve

include("problems.jl")
include("layout.jl")
include("budget.jl")
include("greedy.jl")
include("anneal.jl")
include("tabu.jl")
include("both.jl")
include("api.jl")
include("libqboost.jl")
include("server.jl")

end
