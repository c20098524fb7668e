// Draws a picture with one kernel, finds its edges with another, and prints them.
import Percell

let device = try Device()

let discs = try device.kernel("""
    function (radius) {
      const [x, y] = [this.thread.x / 2, this.thread.y];
      const inside = (cx, cy) => (Math.hypot(x - cx, y - cy) < radius ? 1 : 0);
      this.color(inside(11, 8), inside(19, 8), 0);
    }
    """, output: [60, 16])

let edges = try device.kernel("""
    function (picture) {
      const { x, y } = this.thread;
      const change = (c) => Math.abs(picture[y][x + 1][c] - picture[y][x][c]) + Math.abs(picture[y + 1][x][c] - picture[y][x][c]);
      const edge = change(0) + change(1);
      this.color(edge, edge, edge);
    }
    """)

// The first picture stays on the device.
let filtered = try await edges.start(discs.run(6.5)).value
let (pixels, width) = (try filtered.pixels(), filtered.shape[1])

print("on \(device.report.backend):")
for row in stride(from: 0, to: pixels.count, by: width * 4) {
    print(String((0..<width).map { pixels[row + $0 * 4] > 0 ? "#" : " " }))
}
