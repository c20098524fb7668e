import Foundation

@main
enum Transfer {
    static let count = 1 << 20

    static func time(_ name: String, _ call: () throws -> Float) throws {
        let times = try (0..<600).map { _ in
            try ContinuousClock().measure {
                let last = try call()
                precondition(last == Float(count - 1) * 2)
            }
        }
        print("Swift, \(name):", String(format: "%.3f ms", times.sorted()[times.count / 2] / .milliseconds(1)))
    }

    static func main() throws {
        let double = try Device("simd").kernel("function (a) { return a[this.thread.x] * 2; }")
        let values = (0..<count).map(Float.init)
        var result = [Float](repeating: 0, count: count)
        try time("into an array") {
            try double.run(values, into: &result)
            return result[count - 1]
        }
        try time("run, then read to a new array") { try double.run(values).floats()[count - 1] }
    }
}
