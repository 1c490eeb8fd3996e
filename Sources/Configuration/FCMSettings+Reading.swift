import Basics
import FCM
import HTTP
import JSON

extension FCMSettings {
    private enum Key: String, Vocabulary {
        case url
        case accountFile = "service_account_file"
        case account = "service_account"
        case retryWait = "retry_wait"
        case quotaWait = "quota_wait"
    }

    init(reading setting: Setting, redial: Backoff) throws(ConfigurationError) {
        let section = try setting.section(Key.self, besides: TransportSettings.Key.words)
        self.init(account: try Self.readAccount(section))
        address = try section[.url].serverAddress() ?? address
        transport = try TransportSettings(reading: setting, redial: redial)
        retryWait = try section[.retryWait].duration() ?? retryWait
        quotaWait = try section[.quotaWait].duration() ?? quotaWait
    }

    private static func readAccount(_ section: Section<Key>) throws(ConfigurationError) -> ServiceAccount {
        guard let text = try section[.account].text() else {
            guard let account = try section[.accountFile].file(ServiceAccount.init(file:)) else {
                throw section[.accountFile].missing(
                    "the path of the service account's JSON key, or its text as service_account")
            }
            return account
        }
        guard !section[.accountFile].isSet else {
            throw section[.account].error("cannot go with service_account_file. Keep one of the two.")
        }
        do { return try ServiceAccount(file: Array(text.utf8)) } catch { throw section[.account].error("\(error).") }
    }
}
