# The entry point for other languages. Numbers are 8 bytes in the machine's order, and count from 0.
#
# Request: method, n, m, edges, seed (integers); time limit, effort (floats); an n x n matrix; then
# that many pairs of nodes or, if `edges` is -1, an m x m matrix of distances.
# Reply: 0, the share kept or the cost, and n places; or 1 and a message.

function read_array(stream::IOBuffer, type, rows, columns)
    0 <= min(rows, columns) && 8 * Int128(rows) * columns <= bytesavailable(stream) ||
        throw(ArgumentError("the request is cut short"))
    return read!(stream, Matrix{type}(undef, rows, columns))
end

const MAX_PLACES = 50_000

function answer(stream::IOBuffer, parent::Int)
    code, n, m, num_edges, seed = read_array(stream, Int64, 5, 1)
    time_limit, effort = read_array(stream, Float64, 2, 1)
    0 <= code < length(METHODS) && 0 <= m <= MAX_PLACES ||
        throw(ArgumentError("the request is malformed"))
    settings = (; method=METHODS[code + 1], time_limit, effort, rng=Xoshiro(seed % UInt64), parent)
    # The sender's rows are our columns. Transposing both matrices leaves the cost as it was.
    matrix = read_array(stream, Float64, n, n)
    num_edges == -1 &&
        return quadratic_assignment(matrix, read_array(stream, Float64, m, m); settings...)
    ends = read_array(stream, Int64, 2, num_edges) .+ 1
    return embed(matrix, Graph(m, eachcol(ends)); settings...)
end

"""
    respond(request::Vector{UInt8}) -> Vector{UInt8}

Answer one request. A bad request gets a message, not an exception.
"""
function respond(request::Vector{UInt8}, parent::Int=0)
    reply = IOBuffer()
    try
        places, value = answer(IOBuffer(request), parent)
        write(reply, Int64(0), Float64(value), Int64.(places) .- 1)
    catch problem
        problem isa InterruptException && rethrow()
        write(reply, Int64(1), problem isa ArgumentError ? problem.msg : sprint(showerror, problem))
    end
    return take!(reply)
end

"Answer requests, each led by its length, until the input ends or the parent process does."
function serve(input::IO=stdin, output::IO=stdout, parent::Int=Int(ccall(:getppid, Cint, ())))
    while !eof(input)
        reply = respond(read!(input, Vector{UInt8}(undef, read(input, Int64))), parent)
        write(output, vcat(reinterpret(UInt8, [Int64(length(reply))]), reply))
        flush(output)
    end
end

# Running every kind of request while the package is compiled makes later starts quick.
if ccall(:jl_generating_output, Cint, ()) == 1
    for code in 0:3, (num_edges, tail) in ((1, Int64[0, 1]), (-1, [0.0, 1, 2, 0]), (9, Int64[]))
        request = IOBuffer()
        write(request, Int64[code, 2, 2, num_edges, 1], [Inf, 50], [0.0, 1, 1, 0], tail)
        framed = IOBuffer()
        write(framed, Int64(position(request)), take!(request))
        serve(seekstart(framed), IOBuffer(), 0)
    end
    precompile(serve, ())
    precompile(serve, (Base.PipeEndpoint, Base.PipeEndpoint, Int))
end
