# Reads a problem's terms from standard input, and prints the seconds of the fastest anneal.
using QBoost

n, count, num_reads, num_sweeps = parse.(Int, ARGS)
rows, columns = (read!(stdin, Vector{Int32}(undef, count)) .+ 1 for _ in 1:2)
values = read!(stdin, Vector{Float64}(undef, count))
anneal() = @elapsed solve(n, rows, columns, values; spin=true, num_reads, num_sweeps)
println(minimum(anneal() for _ in 1:10))
