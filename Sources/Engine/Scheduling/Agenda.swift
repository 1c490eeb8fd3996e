import Basics
import Model

/// One caller's part of a commit.
enum Job: Sendable {
    case send(PendingSend)
    case sends([PendingSend])
    case edit(DeviceEdit)
    case people([PersonEdit])
    case receipt(Receipt, app: AppID)
    /// It may run more than once, so it must change nothing outside the transaction but its own result.
    case step(@Sendable (UnitOfWork) throws -> Void)
}

/// The jobs of one commit, sorted by kind, so that each kind is one step however many callers it serves. None of the
/// callers has had an answer, so any order among them is one that could have happened.
struct Agenda {
    private var sends: [PendingSend] = []
    private var edits: [DeviceEdit] = []
    private var people: [PersonEdit] = []
    private var receipts: [(receipt: Receipt, app: AppID)] = []
    private var steps: [@Sendable (UnitOfWork) throws -> Void] = []

    init(_ jobs: some Sequence<Job>) {
        for job in jobs {
            switch job {
            case .send(let request): sends.append(request)
            case .sends(let requests): sends += requests
            case .edit(let edit): edits.append(edit)
            case .people(let edits): people += edits
            case .receipt(let receipt, let app): receipts.append((receipt, app))
            case .step(let step): steps.append(step)
            }
        }
    }

    /// `room` is what the dispatcher can take of the sends at once.
    func run(in work: UnitOfWork, room: [LaneID: Int]) throws {
        try DeviceEdit.run(edits, in: work)
        try PersonEdit.run(people, in: work)
        for step in steps { try step(work) }
        // What a round has left of a lane's room is the later word.
        for (lane, count) in room where work.room.all[lane] == nil { work.room[lane] = count }
        try Intake(work).accept(sends)
        try Receipts(work).record(receipts)
        try work.finish()
        for request in sends { request.prepareAnswer() }
    }
}
