function request(parts...)
    stream = IOBuffer()
    write(stream, parts...)
    return take!(stream)
end

@testset "requests" begin
    good = request(Int64[2, 2, 3, 1, 7], [Inf, 10], [0.0, 4, 4, 0], Int64[1, 2])
    reply = QBoost.respond(good)
    @test reinterpret(Float64, reply)[2] == 1
    @test sort(reinterpret(Int64, reply)[[1, 3, 4]]) == [0, 1, 2]
    for size in 0:(length(good) - 1)
        @test occursin("cut short", String(QBoost.respond(good[1:size])))
    end
    for field in 1:4, junk in (-2, 10^9, typemax(Int64))
        bad = copy(good)
        reinterpret(Int64, bad)[field] = junk
        @test QBoost.respond(bad)[1] == 1
    end
end
