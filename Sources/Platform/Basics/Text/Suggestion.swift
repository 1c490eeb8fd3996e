/// The sentence that follows "is not known": the name that was probably meant, or else all that are known.
package func suggestion(for word: String, among names: [String]) -> String {
    if let (group, member) = word.split(once: "."), names.contains(group) {
        return "Put \(member.quoted) inside \(group.quoted)."
    }
    let typed = Array(word.utf8.prefix(64))
    let simplified = typed.filter(\.isAlphanumeric).map(\.lowercased)
    let ranked = names.map { (name: $0, distance: editDistance(simplified, $0.utf8.filter(\.isAlphanumeric))) }
    if let best = ranked.min(by: { $0.distance < $1.distance }), best.distance <= max(1, typed.count / 3) {
        return "Did you mean \(best.name.quoted)?"
    }
    return names.isEmpty ? "None is taken here." : "Use \(alternatives(names))."
}

/// Insertions, deletions, replacements and swaps of neighbours.
private func editDistance(_ from: [UInt8], _ to: [UInt8]) -> Int {
    var rows = [Array(0...to.count)]
    for (i, old) in from.enumerated() {
        var row = [i + 1]
        for (j, new) in to.enumerated() {
            var cost = min(rows[i][j + 1] + 1, row[j] + 1, rows[i][j] + (old == new ? 0 : 1))
            if i > 0, j > 0, old == to[j - 1], from[i - 1] == new { cost = min(cost, rows[i - 1][j - 1] + 1) }
            row.append(cost)
        }
        rows.append(row)
    }
    return rows[from.count][to.count]
}
