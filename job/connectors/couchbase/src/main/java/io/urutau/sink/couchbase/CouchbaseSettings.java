package io.urutau.sink.couchbase;

import io.urutau.plan.ConnectorSettings;
import io.urutau.plan.SecretSource;

/**
 * The address, login and commit mode of a Couchbase sink.
 *
 * @param uri the connection string, which holds no login
 * @param atomic whether each commit is one transaction
 */
public record CouchbaseSettings(
    String uri, String bucket, String user, SecretSource password, boolean atomic)
    implements ConnectorSettings {
  @Override
  public String location() {
    return uri.split("\\?", 2)[0];
  }
}
