# These mirror qboost.h. A newer library accepts them, and an older one refuses them.
mutable struct Options
    size::Csize_t
    method::Cint
    num_reads::Int32
    num_threads::Int32
    seed::UInt64
    time_limit::Float64
    target_energy::Float64
    num_initial_states::Int32
    initial_states::Ptr{Int8}
    poll::Ptr{Cvoid}
    poll_context::Ptr{Cvoid}
    tenure::Int32
    num_restarts::Int64
    patience::Int64
    read_timeout::Float64
    num_steps::Int64
    sweeps_per_step::Int64
    betas::Ptr{Float64}
    fields::Ptr{Float64}
    heat_bath::Int32
    num_slices::Int32
    transverse_field::Float64
    beta::Float64
    elimination_order::Ptr{Int32}
    max_memory::Float64
    marginals::Ptr{Float64}
    max_nodes::Float64
    effort::Float64
    on_improvement::Ptr{Cvoid}
    improvement_context::Ptr{Cvoid}
    read_target::Float64
    restart_counts::Ptr{Int64}
    Options() = new()
end

struct Outcome
    num_reads::Int32
    timed_out::Int32
    proven::Int32
    width::Int32
    num_slices::Int32
    beta_range::NTuple{2,Float64}
    transverse_field::Float64
    log_partition::Float64
    num_nodes::Float64
    effort::Float64
    num_presolved::Int32
end

const SOLVERS = (:tabu, :anneal, :quantum, :lowest, :boltzmann, :branch, :exact, :auto)
const LIBRARY = Ref(C_NULL)

function c_function(name::Symbol)
    if LIBRARY[] == C_NULL
        handle = dlopen(get(ENV, "LIBQBOOST", "libqboost"); throw_error=false)
        handle === nothing &&
            error("libqboost was not found: install it, or set LIBQBOOST to its path")
        LIBRARY[] = handle
    end
    found = dlsym(LIBRARY[], name; throw_error=false)
    found === nothing && error("this libqboost is older than the Julia package: it has no $name")
    return found
end

"Calls `f` with room for a message, and throws that message if the status is not 0."
function checked(f)
    message = zeros(UInt8, 256)
    status = f(message)
    status == 2 && throw(OutOfMemoryError())
    status == 0 || throw(ArgumentError(String(message[1:(findfirst(iszero, message) - 1)])))
end

function options_for(solver::Symbol, settings)
    solver in SOLVERS || throw(ArgumentError("solver must be one of $SOLVERS, not $solver"))
    options = Options()
    method = findfirst(==(solver), SOLVERS) - 1
    @ccall $(c_function(:qb_options_init))(options::Ref{Options}, sizeof(Options)::Csize_t,
        method::Cint)::Cvoid
    for (name, value) in settings
        plain = hasfield(Options, name) && fieldtype(Options, name) <: Real
        plain && name ∉ (:size, :method, :num_initial_states) ||
            throw(ArgumentError("unknown option $name"))
        setproperty!(options, name, value)
    end
    return options
end

"""
    solve(matrix; kwargs...)
    solve(n, rows, columns, values; kwargs...)

Solve a problem with libqboost. The diagonal, or a term `(i, i)`, is linear, and the other entries
add up to couplings. Returns `(; states, energies, proven, timed_out, log_partition)`, with a state
in each column.

# Keywords
- `solver=:anneal`: or `:auto`, `:tabu`, `:quantum` (simulated), `:exact`, `:branch`, `:lowest`,
  `:boltzmann`
- `callback`: with `:auto`, called as `callback(state, energy)` for each improvement; `true` stops
- `spin=false`: variables are ±1 rather than 0 or 1
- `offset=0`, `num_sweeps=1000`, `rng`, `initial_states` (a column each), `betas`, `fields`
- any number in `qb_options`, such as `num_reads`, `num_threads`, `time_limit` or `effort`
"""
function solve(matrix::AbstractMatrix; spin::Bool=false, offset::Real=0, kwargs...)
    n = size(matrix, 1)
    size(matrix, 2) == n || throw(ArgumentError("the matrix must be square"))
    values, handle = convert(Matrix{Float64}, matrix), Ref(C_NULL)
    checked() do message
        @ccall $(c_function(:qb_problem_from_dense))(spin::Cint, n::Int32, values::Ptr{Float64},
            offset::Float64, handle::Ptr{Ptr{Cvoid}}, message::Ptr{UInt8})::Cint
    end
    return solve_and_free(handle[], n; kwargs...)
end

function solve(n::Integer, rows, columns, values; spin::Bool=false, offset::Real=0, kwargs...)
    length(rows) == length(columns) == length(values) ||
        throw(ArgumentError("the terms differ in length"))
    all(in(1:n), rows) && all(in(1:n), columns) || throw(ArgumentError("variables must be in 1:$n"))
    i, j, v, handle = Int32.(rows .- 1), Int32.(columns .- 1), Float64.(values), Ref(C_NULL)
    checked() do message
        @ccall $(c_function(:qb_problem_from_terms))(spin::Cint, n::Int32, C_NULL::Ptr{Float64},
            length(v)::Int64, collect(i)::Ptr{Int32}, collect(j)::Ptr{Int32},
            collect(v)::Ptr{Float64}, offset::Float64, handle::Ptr{Ptr{Cvoid}},
            message::Ptr{UInt8})::Cint
    end
    return solve_and_free(handle[], n; kwargs...)
end

function solve_and_free(problem, n; kwargs...)
    try
        return run_solver(problem, n; kwargs...)
    finally
        @ccall $(c_function(:qb_problem_free))(problem::Ptr{Cvoid})::Cvoid
    end
end

"A caller's callback. What it throws must not unwind through C, so it is kept for later."
mutable struct Listener
    callback::Any
    n::Int
    thrown::Any
end

function on_improvement(context::Ptr{Cvoid}, state::Ptr{Int8}, energy::Float64)::Cint
    listener = unsafe_pointer_to_objref(context)::Listener
    try
        return listener.callback(copy(unsafe_wrap(Array, state, listener.n)), energy) === true
    catch thrown
        listener.thrown = thrown
        return true
    end
end

function run_solver(problem, n; solver::Symbol=:anneal, num_sweeps::Integer=1000,
                    rng::AbstractRNG=default_rng(), betas=(), fields=(), callback=nothing,
                    initial_states::AbstractMatrix=zeros(Int8, n, 0), settings...)
    seed = rand(rng, UInt64)
    options = options_for(solver, pairs((; num_steps=num_sweeps, seed, settings...)))
    size(initial_states, 1) == n || throw(ArgumentError("initial_states must have $n rows"))
    isempty(fields) || length(fields) == length(betas) ||
        throw(ArgumentError("give a field for each beta"))
    initial = Matrix{Int8}(initial_states)
    schedule, transverse = collect(Float64, betas), collect(Float64, fields)
    reads = max(options.num_reads, 0)
    states, energies = Matrix{Int8}(undef, n, reads), Vector{Float64}(undef, reads)
    outcome = Ref{Outcome}()
    listener = Listener(callback, n, nothing)
    if callback !== nothing
        options.on_improvement = @cfunction(on_improvement, Cint, (Ptr{Cvoid}, Ptr{Int8}, Float64))
        options.improvement_context = pointer_from_objref(listener)
    end
    GC.@preserve initial schedule transverse listener checked() do message
        options.num_initial_states, options.initial_states = size(initial, 2), pointer(initial)
        if !isempty(schedule)
            options.num_steps, options.betas = length(schedule), pointer(schedule)
        end
        isempty(transverse) || (options.fields = pointer(transverse))
        @ccall $(c_function(:qb_solve))(problem::Ptr{Cvoid}, options::Ref{Options},
            states::Ptr{Int8}, energies::Ptr{Float64}, outcome::Ptr{Outcome},
            message::Ptr{UInt8})::Cint
    end
    listener.thrown === nothing || throw(listener.thrown)
    (; num_reads, proven, timed_out, log_partition) = outcome[]
    return (; states=states[:, 1:num_reads], energies=energies[1:num_reads], proven=proven != 0,
            timed_out=timed_out != 0, log_partition)
end
