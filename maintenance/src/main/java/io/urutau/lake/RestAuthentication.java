package io.urutau.lake;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import org.apache.iceberg.rest.auth.AuthProperties;

/** Works out the properties that make a REST client sign its requests for AWS, with SigV4. */
final class RestAuthentication {
  private static final String SIGNING_NAME = "rest.signing-name";
  private static final String SIGNING_REGION = "rest.signing-region";
  private static final String REGION = "client.region";

  private RestAuthentication() {}

  /** Adds what the URI and the other properties imply. A property that is set already stays. */
  static void addDefaults(String uri, Map<String, String> properties) {
    Matcher aws = CatalogService.AWS_ENDPOINT.matcher(uri);
    if (aws.matches()) {
      properties.putIfAbsent(SIGNING_NAME, aws.group(1));
      properties.putIfAbsent(SIGNING_REGION, aws.group(2));
    }
    if (!properties.containsKey(SIGNING_NAME)) {
      return;
    }
    properties.putIfAbsent(AuthProperties.AUTH_TYPE, AuthProperties.AUTH_TYPE_SIGV4);
    copy(properties, REGION, SIGNING_REGION);
    copy(properties, SIGNING_REGION, REGION);
    if (!properties.containsKey("rest.access-key-id")) {
      for (String key : List.of("access-key-id", "secret-access-key", "session-token")) {
        copy(properties, "s3." + key, "rest." + key);
      }
    }
  }

  private static void copy(Map<String, String> properties, String from, String to) {
    properties.computeIfAbsent(to, unused -> properties.get(from));
  }
}
