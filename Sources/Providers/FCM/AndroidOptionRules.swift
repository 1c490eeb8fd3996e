import Basics
import JSON
import Model

/// Throws for an option whose inner form FCM would refuse. This is part of rendering, and not of reading the request,
/// so that it keeps the push only from Android devices.
func checkForFCM(_ options: AndroidOptions) throws {
    do {
        for option in options.display {
            try JSON.inside(option.name) { try check(option.value, as: AndroidOptions.Field(rawValue: option.name)) }
        }
    } catch let problem as InputProblem {
        throw problem.under("android").with(code: "invalid_android_option")
    }
}

/// Google reads each name in snake case and in camel case.
private enum LightField: String, Vocabulary {
    case color, lightOnDuration, lightOffDuration
    case on = "light_on_duration"
    case off = "light_off_duration"
}

private enum ColorField: String, Vocabulary { case red, green, blue, alpha }

private func check(_ value: JSON, as field: AndroidOptions.Field?) throws {
    switch field {
    case .vibration: _ = try value.readList(limit: .max, checkDuration)
    case .lights: try checkLights(value)
    case .image: _ = try Content.readAttachmentURL(value)
    default: break
    }
}

private func checkLights(_ lights: JSON) throws {
    var missing: [LightField] = [.color, .on, .off]
    try lights.readFields { (field: LightField, value: JSON) in
        let meant: LightField = [.lightOnDuration: .on, .lightOffDuration: .off][field] ?? field
        missing.removeAll { $0 == meant }
        try meant == .color ? checkColor(value) : checkDuration(value)
    }
    if let field = missing.first { throw InputProblem("is required.", at: field.rawValue) }
}

private func checkColor(_ color: JSON) throws {
    try color.readFields { (_: ColorField, value: JSON) in
        // Google takes a number in quotes too.
        _ = try (value.string.map(JSON.number) ?? value).readNumber(in: 0...1)
    }
}

private func checkDuration(_ duration: JSON) throws {
    guard duration.string?.wholeMatch(of: /[0-9]{1,11}(\.[0-9]{1,9})?s/) != nil else {
        throw InputProblem(#"must be a number of seconds with an s after it, such as "0.5s"."#)
    }
}
