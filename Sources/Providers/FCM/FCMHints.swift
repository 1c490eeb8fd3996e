/// What each of Google's errors means, and what to do about it.
enum FCMHints {
    static func hint(reason: String, status: Int?) -> String {
        switch reason {
        case "UNREGISTERED":
            """
            The app was removed from the device, or its token has expired. The device is retired until the app \
            registers again.
            """
        case "INVALID_ARGUMENT":
            """
            FCM refused the token or a field, and detail says which. If it was the token, the device is retired; \
            otherwise look at the message with dry_run=true.
            """
        case "SENDER_ID_MISMATCH":
            """
            The token belongs to another Firebase project. Check that the app's google-services.json and the service \
            account are of the same one.
            """
        case "QUOTA_EXCEEDED", "RESOURCE_EXHAUSTED":
            """
            The project or this device is over FCM's quota. Martlet waits as long as Google asks, and if it is the \
            project's, then speeds up over a minute. Give campaigns a rate.
            """
        case "UNAVAILABLE", "INTERNAL":
            "The fault is on Google's side. Martlet tries again, with longer waits, until the push expires."
        case "THIRD_PARTY_AUTH_ERROR", "APNS_AUTH_ERROR":
            """
            The token is an iPhone's or a browser's, and the APNs or web push credential kept in Firebase is bad. \
            Renew it in the Firebase console, or register iPhones with their APNs token.
            """
        case "UNAUTHENTICATED":
            """
            FCM refuses the access token, and a new one too. Check that the service account still exists and is \
            enabled.
            """
        case "PERMISSION_DENIED":
            """
            The service account may not send. Enable the Firebase Cloud Messaging API for the project, and give the \
            account the permission cloudmessaging.messages.create.
            """
        case "NOT_FOUND": "FCM does not know the project. Check project_id in the service account's file, and the url."
        case "invalid_grant", "invalid_client", "unauthorized_client", "disabled_client", "invalid_request",
            "invalid_scope", "access_denied":
            """
            Google refuses the service account's login. Its key may have been deleted or the account disabled, or this \
            machine's clock is wrong.
            """
        case _ where status == 429 || status ?? 0 >= 500:
            "FCM could not take the push just then. Martlet tries again until it expires."
        default:
            "FCM refused the push without a reason that Martlet knows. Look the status up in Firebase's documentation."
        }
    }
}
