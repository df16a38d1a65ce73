package io.urutau.sink.couchbase;

import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.ConnectorSettings;
import io.urutau.plan.Secret;
import io.urutau.plan.SecretSource;
import io.urutau.sink.ClientSecretKeys;
import io.urutau.sink.SinkSpec;
import java.net.URI;
import java.util.List;
import java.util.Optional;

/**
 * Declares the Couchbase sink's keys, and turns them into {@link CouchbaseSettings}. {@code
 * sink.namespace} names the bucket.
 */
final class CouchbaseSpec implements SinkSpec {
  private static final SpecKey<String> CLIENT_ID =
      SpecKey.of("clientId", ScalarTypes.TEXT, "the Couchbase user")
          .orVariable("URUTAU_SINK_CLIENT_ID");
  private static final SpecKey<Secret> CLIENT_SECRET =
      SpecKey.of("clientSecret", ScalarTypes.SECRET, "the Couchbase password")
          .orVariable("URUTAU_SINK_CLIENT_SECRET");
  private static final SpecKey<String> SCOPE =
      SpecKey.of("scope", ScalarTypes.TEXT, "the Couchbase scope of targets without one")
          .orVariable("URUTAU_SINK_SCOPE");
  private static final SpecKey<String> COMMIT_MODE =
      SpecKey.of(
              "commitMode",
              ScalarTypes.choice(List.of("fast", "atomic")),
              "whether a commit is one transaction")
          .byDefault("fast");

  @Override
  public List<SpecKey<?>> keys() {
    return List.of(URI, CLIENT_ID, CLIENT_SECRET, ClientSecretKeys.FILE, SCOPE, COMMIT_MODE);
  }

  @Override
  public Optional<ConnectorSettings> compile(SpecSection sink, SinkContext context) {
    if (!sink.has(CLIENT_ID)) {
      sink.at(CLIENT_ID).refuse("required: the Couchbase user, here or in " + CLIENT_ID.variable());
    }
    SecretSource password =
        ClientSecretKeys.compile(sink, CLIENT_ID, CLIENT_SECRET).orElse(new Secret(""));
    if (!sink.has(NAMESPACE)) {
      sink.at(NAMESPACE).refuse("required: the Couchbase bucket");
    }
    return SinkSpec.requiredUri(sink, "server")
        .flatMap(text -> CouchbaseUri.check(text, sink.at(URI)))
        .map(
            uri ->
                new CouchbaseSettings(
                    uri,
                    context.namespace(),
                    sink.value(CLIENT_ID).orElse(""),
                    password,
                    sink.value(COMMIT_MODE).equals(Optional.of("atomic"))));
  }

  @Override
  public Optional<String> targetNamespace(SpecSection sink) {
    return Optional.of(sink.value(SCOPE).orElse("_default"));
  }
}
