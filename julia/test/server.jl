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
    rng = Xoshiro(0)
    quick = request(Int64[2, 3, 4, 2, 7], [1e-4, 10], [0.0, 4, 1, 4, 0, 2, 1, 2, 0], Int64[0, 1, 1, 2])
    @test all(1:3000) do _
        # All but the time limit, which a search would use up.
        bad = copy(quick)
        bad[rand(rng, [1:40; 49:length(bad)], 2)] = rand(rng, UInt8, 2)
        bad[1] = rand(rng, 0:3)
        reply = QBoost.respond(bad)
        reply[1] == 1 || allunique(reinterpret(Int64, reply)[3:end])
    end
end
