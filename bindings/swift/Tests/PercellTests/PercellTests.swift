import Percell
import XCTest

private let copy = "function (a) { return a[this.thread.x]; }"
private let invert = """
    function (p) { const [r, g, b, a] = p[this.thread.y][this.thread.x]; this.color(1 - r, 1 - g, 1 - b, 1 - a); }
    """

@discardableResult
private func refused<T>(
    _ kind: PercellError.Kind, _ words: String, _ call: @autoclosure () throws -> T, line: UInt = #line
) -> PercellError? {
    var found: PercellError?
    XCTAssertThrowsError(try call(), line: line) { found = $0 as? PercellError }
    XCTAssertEqual(found?.kind, kind, "\(found as Any)", line: line)
    XCTAssert(found?.description.contains(words) == true, "\(found as Any)", line: line)
    return found
}

final class PercellTests: XCTestCase {
    private static let backend = ProcessInfo.processInfo.environment["PERCELL_TEST_BACKEND"] ?? "simd"
    private var device: Device!

    override func setUpWithError() throws { device = try Device(Self.backend) }
    override func tearDown() { device = nil }

    func testTheReportNamesTheBackend() {
        XCTAssert(device.report.backend.hasPrefix(Self.backend) && !device.report.device.isEmpty)
        XCTAssert(Device.backends.contains(Self.backend))
        XCTAssert(device.report.details.allSatisfy { !$0.name.isEmpty && !$0.value.isEmpty })
    }

    func testEachElementTypeKeepsItsValues() throws {
        let kernel = try device.kernel(copy)
        XCTAssertEqual(try kernel.run([Float(-1.5), 3e30]).floats(), [-1.5, 3e30])
        XCTAssertEqual(try kernel.run([-0.25, 4096.5]).floats(), [-0.25, 4096.5])
        XCTAssertEqual(try kernel.run([Int8.min, .max]).floats(), [-128, 127])
        XCTAssertEqual(try kernel.run([UInt8.max]).floats(), [255])
        XCTAssertEqual(try kernel.run([Int16.min]).floats(), [-32768])
        XCTAssertEqual(try kernel.run([UInt16.max]).floats(), [65535])
        XCTAssertEqual(try kernel.run([Int32(-70000)]).floats(), [-70000])
        XCTAssertEqual(try kernel.run([UInt32(1) << 31]).floats(), [2147483648])
        XCTAssertEqual(try kernel.run(NDArray([Float(1), 2, 3].reversed() as ReversedCollection, shape: [3])).floats(), [3, 2, 1])
        XCTAssertEqual(try device.kernel("a => a.length", output: [1]).run([Float]()).floats(), [0])
    }

    func testArgumentsKeepEveryDigit() throws {
        let rest = try device.kernel("a => a[this.thread.x] % 1000")
        let integers: [Int] = [20_240_101, 1_700_000_000_123, 1 << 53]
        let arrays: [any ArgumentConvertible] = [integers, integers.map { UInt64($0) }, integers.map { Double($0) }]
        for array in arrays { XCTAssertEqual(try rest.run(array).floats(), [101, 123, 992]) }
        let since = try device.kernel("t => t - this.constants.times[1]", constants: ["times": integers])
        XCTAssertEqual(try since.run(1_700_000_060_124).floats(), [60001])

        let beyond: Int = 1 << 53 + 1
        refused(.argument, "element [1], -9007199254740993, is beyond 2^53", try rest.run([0, -beyond]))
        refused(.argument, "9007199254740993 is beyond 2^53", try since.run(beyond))
    }

    func testResultsAreReadAndReducedExactly() throws {
        let kernel = try device.kernel(copy)
        XCTAssertEqual(try kernel.run([255, 4_278_190_080]).exactType(), .float32)
        let result = try kernel.run([255, 4_278_190_081])
        XCTAssertEqual(try result.exactType(), .float64)
        XCTAssertEqual(try result.doubles(), [255, 4_278_190_081])
        XCTAssertEqual(try result.values(as: UInt32.self), [255, 4_278_190_081])
        XCTAssertEqual(try result.values(as: Int32.self), [255, -16_777_215])
        XCTAssertEqual(try result.values(as: UInt8.self), [255, 1])
        XCTAssertEqual(try result.reduce(.sum), 4_278_190_336)
        refused(.argument, "64-bit", try result.values(as: Int.self))
    }

    func testAResultTypeConvertsAsItsTypedArrayDoes() throws {
        let cases: [ResultType: [Double]] = [
            .int8: [-1, -56, 1], .uint8: [255, 200, 1], .uint8Clamped: [0, 201, 255],
            .int16: [-1, 200, 1], .uint16: [65535, 200, 1],
            .int32: [-1, 200, -16_777_215], .uint32: [4_294_967_295, 200, 4_278_190_081],
            .float32: [-1.5, 200.75, 4_278_190_080], .float64: [-1.5, 200.75, 4_278_190_081],
        ]
        for (type, expected) in cases {
            var options = Kernel.Options()
            options.resultType = type
            let result = try device.kernel(copy, options: options).run([-1.5, 200.75, 4_278_190_081.0])
            XCTAssertEqual([result.resultType, try result.exactType()], [type, type])
            XCTAssertEqual(try result.doubles(), expected)
        }
    }

    func testScalarsDefaultsAndRows() throws {
        let kernel = try device.kernel(
            "function (a, flip, gain = 10, bias) { return a[this.thread.y][flip ? 2 - this.thread.x : this.thread.x] * gain + bias; }")
        let rows = NDArray([Float(0), 1, 2, 3, 4, 5, 6][1...], shape: [2, 3])
        try kernel.check(rows, true, KernelArgument.omitted, 0.5)
        let result = try kernel.run(rows, true, KernelArgument.omitted, 0.5)
        try result.wait()
        XCTAssertEqual(result.shape, [2, 3])
        XCTAssertEqual(try result.floats(), [30.5, 20.5, 10.5, 60.5, 50.5, 40.5])
        XCTAssertEqual(try kernel.run(arguments: [rows, false, UInt8(2), Float(1)]).floats(), [3, 5, 7, 9, 11, 13])
        XCTAssertNil(kernel.fallbackReason)
    }

    func testResultsGoStraightIntoTheCallersMemory() throws {
        let shift = try device.kernel("function (a) { return a[this.thread.x - 1]; }")
        var values: [Float] = [1, 2, 3, 0, 0, 0]
        // An array is a value, so it can be an argument and the result.
        try shift.run(values, into: &values)
        XCTAssertEqual(values, [0, 1, 2, 3, 0, 0])
        try values.withUnsafeMutableBufferPointer { all in
            let part = { [all] (range: Range<Int>) in UnsafeMutableBufferPointer(rebasing: all[range]) }
            refused(.argument, "shares memory", try shift.run(part(0..<3), into: part(2..<5)))
            refused(.output, "length 2", try shift.run(part(0..<3), into: part(4..<6)))
            try shift.run(UnsafeBufferPointer(part(0..<3)), into: part(3..<6))
            try shift.run([7.0, 8.0]).read(into: part(0..<2))
        }
        XCTAssertEqual(values, [0, 7, 2, 0, 0, 1])
    }

    func testHelpersConstantsMapsAndRegions() throws {
        try device.addFunction("function square(x) { return x * x; }")
        let kernel = try device.kernel(
            "function () { return scaled(square(this.thread.x)) + this.constants.table[1]; }",
            output: [3], constants: ["gain": 2, "table": [Int32(100), 200]],
            functions: ["function scaled(x) { return x * this.constants.gain; }"], maps: ["square"])
        let result = try kernel.run()
        XCTAssertEqual(try result.floats(), [200, 202, 208])
        XCTAssertEqual(try result.mapped("square").floats(), [0, 1, 4])
        refused(.output, "`scaled`", try result.mapped("scaled"))

        try kernel.setConstant("gain", to: 0.5)
        try kernel.setOutput([1000])
        XCTAssertEqual(try kernel.region(10..<12).run().floats(), [250, 260.5])
    }

    func testASeedRepeatsAndALoopLimitStops() throws {
        var options = Kernel.Options()
        (options.seed, options.loopLimit, options.name) = (7, 50, "noise.js")
        let kernel = try device.kernel(
            "function (n) {\n let x = Math.random();\n for (let i = 0; i < n; i++) x *= 0.99;\n return x; }", options: options)
        let first = try kernel.run(40).floats()
        XCTAssertNotEqual(try kernel.run(40).floats(), first)
        try kernel.setSeed(7)
        XCTAssertEqual(try kernel.run(40).floats(), first)
        refused(.loopLimit, "noise.js:3", try kernel.run(60).wait())
    }

    func testAutoTakesDoublesAndChecksToTheCPU() throws {
        var options = Kernel.Options()
        (options.doublePrecision, options.checked) = (true, true)
        let kernel = try Device().kernel("function (a, i) { return a[i] + 0.2; }", options: options)
        XCTAssertEqual(try kernel.run([0.1], 0).doubles(), [0.1 + 0.2])
        refused(.check, "a[i]", try kernel.run([0.1], 1))
    }

    func testBuffersOutliveTheirDeviceAndAreReduced() throws {
        let scores = try device.upload(NDArray([Int32(1), 7, 2, 9, -3, 9], shape: [2, 3]))
        let kernel = try device.kernel(copy)
        device = nil
        XCTAssertEqual(try [.sum, .min, .max, .argMin, .argMax].map(scores.reduce), [25, -3, 9, 4, 3])
        XCTAssertEqual(try kernel.run(scores.reduceRows(.sum)).floats(), [10, 15])
    }

    func testOperationsTakeArraysAndBuffers() throws {
        let keys: [Int32] = [2, 0, 2, 7]
        let pairs = NDArray([Int32(1), 10, 2, 20, 4, 40, 9, 90], shape: [4, 2])
        XCTAssertEqual(try device.scan(device.histogram(keys, bins: 3), exclusive: true).floats(), [0, 1, 1])
        XCTAssertEqual(try device.sort(keys, descending: true).floats(), [7, 2, 2, 0])
        XCTAssertEqual(try device.argsort(keys).floats(), [1, 0, 2, 3])
        XCTAssertEqual(try device.filter(pairs, mask: keys).floats(), [1, 10, 4, 40, 9, 90])
        XCTAssertEqual(try device.scatter(keys, pairs, size: 3, combine: .last).floats(), [2, 20, 0, 0, 4, 40])
        XCTAssertEqual(try device.reduce(pairs, .mean, byComponent: true).floats(), [4, 40])
        XCTAssertEqual(try device.reduceRows(pairs, .max).floats(), [10, 20, 40, 90])
    }

    func testPicturesHaveStrides() throws {
        let photo = (0..<4 * 17).map { UInt8($0 * 3) }
        let picture = Picture(photo, width: 3, height: 4, bytesPerRow: 17)
        func inverted(stride: Int) -> [UInt8] {
            (0..<4 * stride).map { (at: Int) -> UInt8 in at % stride < 12 ? 255 - photo[at / stride * 17 + at % stride] : 0xEE }
        }
        let kernel = try device.kernel(invert)
        XCTAssertEqual(try kernel.run(picture).pixels(), inverted(stride: 12))
        var drawn = [UInt8](repeating: 0xEE, count: 80)
        try drawn.withUnsafeMutableBytes { try kernel.draw(picture, into: MutablePicture($0, width: 3, height: 4, bytesPerRow: 20)) }
        XCTAssertEqual(drawn, inverted(stride: 20))

        refused(.output, "no numbers", try kernel.run(picture).floats())
        refused(.output, "not a picture", try device.upload([1.0]).pixels())
        refused(.argument, "too few", try kernel.run(Picture(photo, width: .max, height: 1)))
        refused(.argument, "negative", try kernel.run(Picture(photo, width: -1, height: 1)))
    }

    func testAnErrorHasAKindAndAPlace() throws {
        let error = refused(.kernel, "^^^^", try device.kernel("function (a) {\n  return a[0] * gäin;\n}"))
        XCTAssertEqual([error?.line, error?.column], [2, 17])
        XCTAssertEqual(error?.message, "unknown name `gäin`")
        XCTAssertEqual(error?.localizedDescription, error?.message)
        refused(.syntax, "error", try device.kernel("function ("))
        refused(.argument, "U+0000", try device.kernel("() => 1\0 + 2"))
        refused(.argument, "negative", try device.kernel(copy, output: [-1]))
        refused(.output, "axes", try device.kernel(copy, output: []))
        refused(.argument, "`rank` is 5", try device.upload(NDArray([1.0], shape: [1, 1, 1, 1, 1])))
        XCTAssertNil(refused(.unavailable, "`abacus`", try Device("abacus"))?.line)
    }

    func testARunIsAwaited() async throws {
        let run = try device.kernel(copy).start([1.0, 2.0])
        for _ in 0..<2 {
            let values = try await run.value.floats()
            XCTAssertEqual(values, [1, 2])
        }
        XCTAssert(run.isFinished && run.progress == 1)
    }

    func testCancellingATaskCancelsItsRun() async throws {
        let source = "function (n) { let x = this.thread.x; for (let i = 0; i < n; i++) x = Math.sin(x) + 1; return x; }"
        let run = try device.kernel(source, output: [1 << 22]).start(2000)
        let task = Task { try await run.value }
        while run.progress == 0 && !run.isFinished { try await Task.sleep(nanoseconds: 1_000_000) }
        task.cancel()
        let outcome = await task.result
        refused(.cancelled, "cancelled", try outcome.get())
        XCTAssertLessThan(run.progress, 1)
    }
}
