//! CSV files, as people save them.

use crate::Folder;

const CALL: &str = "run k.js --backend cpu --arg rows=t.csv";
const KERNEL: &str = "function (rows) { const { name, price, sold } = rows[this.thread.x]; return name === 'é, x' && sold ? -price : price; }";

#[test]
fn every_dialect_gives_the_same_objects() {
    let folder = Folder::with(KERNEL);
    let clean = "name,price,sold\n\"é, x\",1.5,true\nb,1234.25,false\n";
    let wide = Vec::from_iter(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes));
    let dialects = [
        clean,
        &format!("\u{feff}{}\r\n,,\r\n \r\n", clean.replace('\n', "\r\n")),
        &clean.replace('\n', "\r"),
        "name;price;sold\né, x;1,5;TRUE\nb;1.234,25;FALSE",
        "sep=;\nname;price;sold;\né, x;1.5;True;\nb;1'234.25;False;\n",
        "name\tprice\tsold\né, x\t1,5\ttrue\nb\t1 234,25\tfalse\n",
        "\n\"name\",\"price\",\"sold\"\n\"é, x\",\"1.5\",\"true\"\n\n\"b\",\"1,234.25\",\"false\"\n",
        ",name, price ,sold,unread\n0,\"é, x\", 15e-1 ,true,\n1,b,+1234.25,false,\"two\nlines\"\n",
    ];
    for file in dialects.map(str::as_bytes).into_iter().chain([&wide[..]]) {
        folder.write("t.csv", file);
        assert_eq!(folder.run(CALL, 0), "[-1.5, 1234.25]\n", "{}", file.escape_ascii());
    }
}

#[test]
fn what_is_unclear_is_named_with_its_place() {
    let folder = Folder::with("rows => rows[this.thread.x].a");
    for (file, mentions) in [
        ("", "it is empty"),
        ("1,2\n3,4\n", "line 1 has numbers, and no header"),
        ("a,b,a\n1,2,3\n", "two columns named `a`: rename column 3"),
        ("a,b\r\n1,2\r\n\r\n,4\r\n", "line 4 of column `a` is blank"),
        ("a\n1\n\n2\n", "line 3 is blank"),
        ("a,b\n1,2\nn/a,4\n", "line 3 of column `a` has `n/a`, among numbers"),
        ("a;b\n1.234;2\n", "line 2 of column `a` has `1.234`, which may be"),
        ("a,b\n\"1,234\",2\n", "line 2 of column `a` has `1,234`, which may be"),
        ("a,b\n9007199254740993,2\n", "beyond 2^53"),
        ("a,b\n1,5,2\n", "line 2 has 3 cell(s), and the header in line 1 has 2"),
        ("a,b\n1,2\n3\n", "line 3 has 1 cell(s)"),
        ("Sales\na,b\n1,2\n", "remove any title"),
        ("Sales,\na,b\n1,2\n", "if it is a title"),
        ("b,a\nx,2\nTotal,2\n", "line 3 looks like a row of totals"),
        ("a,b\n1,\"x\n2,y\n", "line 2 has a quote that isn't closed"),
        ("A,b\n1,2\n", "it has `A`, `b`"),
    ] {
        folder.write("t.csv", file);
        folder.says(CALL, 1, mentions);
    }
    // Another number in the file tells which mark is the decimal one.
    folder.write("t.csv", "a;b\n1.234;0,5\n");
    assert_eq!(folder.run(CALL, 0), "[1234]\n");
}
