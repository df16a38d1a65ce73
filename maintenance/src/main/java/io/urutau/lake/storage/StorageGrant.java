package io.urutau.lake.storage;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.apache.iceberg.rest.RESTUtil;
import org.jspecify.annotations.Nullable;

/**
 * The access to a table's storage that a REST catalog gave with the table: credentials, or a place
 * where it signs requests.
 *
 * @param fileIo the name of the FileIO's class
 * @param expires null if the catalog did not say
 */
public record StorageGrant(
    String fileIo,
    Map<String, String> properties,
    List<StorageCredential> credentials,
    @Nullable Instant expires) {
  /** Matches the names that S3, Azure, GCS and the catalogs use for the time of expiry. */
  private static final Pattern EXPIRY = Pattern.compile("expires-at|expiration-time");

  private static final String OLD_PREFIX = "s3.";
  private static final String SIGNER_URI = "signer.uri";
  private static final String SIGNER_ENDPOINT = "signer.endpoint";
  private static final String OLD_DEFAULT_ENDPOINT = "v1/aws/s3/sign";

  /** Reads the grant from the FileIO of a loaded table. Returns empty if the catalog gave none. */
  public static Optional<StorageGrant> of(FileIO given) {
    if (!(given instanceof SupportsStorageCredentials storage)) {
      return Optional.empty();
    }
    Map<String, String> properties = new HashMap<>(given.properties());
    // Iceberg sets this endpoint exactly when the table came with settings of its own.
    if (!properties.containsKey(RESTCatalogProperties.REMOTE_SIGNING_ENDPOINT)
        && !Boolean.parseBoolean(properties.get("s3.remote-signing-enabled"))) {
      return Optional.empty();
    }
    resolveSigner(properties);
    Map<String, String> expiries = expiries(properties);
    List<StorageCredential> credentials = new ArrayList<>();
    for (StorageCredential credential : storage.credentials()) {
      // If a credential has its own expiry, S3FileIO starts a renewal that most catalogs do not
      // offer.
      Map<String, String> own = expiries(credential.config());
      own.forEach(
          (name, time) ->
              expiries.merge(
                  name, time, BinaryOperator.minBy(Comparator.comparingLong(Long::parseLong))));
      Map<String, String> config = new HashMap<>(credential.config());
      config.remove("s3.session-token-expires-at-ms");
      credentials.add(StorageCredential.create(credential.prefix(), config));
    }
    properties.putAll(expiries);
    Instant expires =
        expiries.values().stream()
            .map(Long::parseLong)
            .min(Comparator.naturalOrder())
            .map(Instant::ofEpochMilli)
            .orElse(null);
    return Optional.of(
        new StorageGrant(given.getClass().getName(), properties, credentials, expires));
  }

  FileIO open() {
    return CatalogUtil.loadFileIO(fileIo, properties, null, credentials);
  }

  /** The properties hold secrets. */
  @Override
  public String toString() {
    return "a grant for " + fileIo;
  }

  private static Map<String, String> expiries(Map<String, String> config) {
    Map<String, String> expiries = new HashMap<>(config);
    expiries
        .entrySet()
        .removeIf(
            entry ->
                !EXPIRY.matcher(entry.getKey()).find() || !entry.getValue().matches("\\d{13}"));
    return expiries;
  }

  /**
   * Turns {@code signer.*}, or the older {@code s3.signer.*}, into the one property that Iceberg
   * reads without a warning.
   */
  private static void resolveSigner(Map<String, String> properties) {
    String newUri = properties.remove(SIGNER_URI);
    String oldUri = properties.remove(OLD_PREFIX + SIGNER_URI);
    String uri =
        Stream.of(newUri, oldUri, properties.get(CatalogProperties.URI))
            .filter(Objects::nonNull)
            .findFirst()
            .orElseThrow();
    String standard =
        oldUri != null && newUri == null
            ? null
            : properties.get(RESTCatalogProperties.REMOTE_SIGNING_ENDPOINT);
    String endpoint =
        Stream.of(
                properties.remove(SIGNER_ENDPOINT),
                properties.remove(OLD_PREFIX + SIGNER_ENDPOINT),
                standard)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(OLD_DEFAULT_ENDPOINT);
    properties.put(
        RESTCatalogProperties.REMOTE_SIGNING_ENDPOINT, RESTUtil.resolveEndpoint(uri, endpoint));
  }
}
