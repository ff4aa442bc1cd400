"""
How much work a search may do, counted in moves priced. With `seconds` finite, time alone counts.
If `parent` is not 0, the process exits once that is no longer its parent.
"""
struct Budget
    work::Float64
    seconds::Float64
    start::UInt64
    parent::Int
end

"The share of the budget that is gone."
function spent(budget::Budget, work)
    budget.parent == 0 || budget.parent == ccall(:getppid, Cint, ()) || exit(0)
    isfinite(budget.seconds) || return work / budget.work
    return (time_ns() - budget.start + 1) / (1e9 * budget.seconds)
end
