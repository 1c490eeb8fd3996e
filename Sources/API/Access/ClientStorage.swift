import Access
import Basics
import Engine
import Networking

/// How much each address has added to the database with client keys, in the day since it began. Times are uptimes.
struct ClientStorage {
    private var days = AddressTable<(start: TimeSpan, bytes: Int)>()

    func used(by address: IPAddress, now: TimeSpan) -> Int { day(of: address, now: now).bytes }

    mutating func charge(_ bytes: Int, to address: IPAddress, now: TimeSpan) {
        let day: (start: TimeSpan, bytes: Int) = day(of: address, now: now)
        days.set((day.start, day.bytes + bytes), for: address)
    }

    private func day(of address: IPAddress, now: TimeSpan) -> (start: TimeSpan, bytes: Int) {
        days[address].flatMap { now - $0.start < .days(1) ? $0 : nil } ?? (now, 0)
    }
}

extension Gateway {
    func deviceCaller(of call: Call, app: App) -> DeviceCaller {
        guard call.isClient else { return .backend }
        let settings: AccessSettings = gatekeeper.settings
        let used: Int = clientStorage.used(by: address(of: call), now: clock.uptime)
        return .client(
            ClientAllowance(
                topics: settings.clients[app.name]?.topics ?? [], room: settings.clientStorage - used,
                reserve: settings.clientStorage))
    }

    func charge(_ growth: Int, to call: Call) {
        if growth > 0 { clientStorage.charge(growth, to: address(of: call), now: clock.uptime) }
    }
}
