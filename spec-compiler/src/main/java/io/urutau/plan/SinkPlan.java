package io.urutau.plan;

import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The destination.
 *
 * @param uri the catalog; a secret because a JDBC URI can hold a password. May be empty for Glue
 * @param namespace where the pipeline record lives
 * @param warehouse a URI, an absolute local folder, or a name that a REST catalog knows
 * @param properties for the catalog and its FileIO
 * @param tableProperties set on new tables
 * @param formatVersion of new tables
 * @param targetFileSize in bytes
 * @param atomic whether Couchbase makes each commit one transaction
 */
public record SinkPlan(
    String type,
    Secret uri,
    String namespace,
    @Nullable String warehouse,
    @Nullable String clientId,
    @Nullable Secret clientSecret,
    @Nullable String scope,
    Map<String, Secret> properties,
    Map<String, String> tableProperties,
    int formatVersion,
    long targetFileSize,
    boolean atomic)
    implements Serializable {
  public SinkPlan {
    properties = Map.copyOf(properties);
    tableProperties = Map.copyOf(tableProperties);
  }

  /** The URI without its login and parameters, or the type where there is no URI. Safe to print. */
  public String location() {
    String text = uri.reveal();
    if (text.isEmpty()) {
      return type;
    }
    String bare = text.split("[?;#(]", 2)[0];
    int at = text.lastIndexOf('@');
    if (at < 0 || text.startsWith("jdbc:sqlite:")) {
      return bare;
    }
    String scheme = text.replaceFirst("(?s)^((?:jdbc:)?[A-Za-z0-9+]+:(?://)?)?.*", "$1");
    // An @ among the parameters may end a password or lie inside one, so neither side is shown.
    return scheme + (at < bare.length() ? bare.substring(at + 1) : uri.toString());
  }
}
