package io.urutau.lake;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;

/**
 * Decides how to ask a REST catalog for access to the storage. Some catalogs refuse a request that
 * asks for a kind of access that they cannot give, so each refusal makes this ask for less.
 * Thread-safe.
 */
final class AccessDelegation {
  private static final String HEADER = "header.X-Iceberg-Access-Delegation";
  private static final Map<String, String> EITHER =
      Map.of(HEADER, "vended-credentials,remote-signing");
  private static final Map<String, String> VENDED = Map.of(HEADER, "vended-credentials");
  private static final Map<String, String> NOTHING = Map.of();

  private static final Pattern OWN_CHOICE =
      Pattern.compile(
          "(?i)"
              + Pattern.quote(HEADER)
              + "|s3\\.access-key-id|client\\.credentials-provider|client\\.assume-role\\.arn"
              + "|adls\\.(auth|sas-token|connection-string|token).*|gcs\\.oauth2\\.token");
  private static final Pattern REFUSAL =
      Pattern.compile("(?i)delegation|\\bvend(s|ed|ing)?\\b|subscoped");

  private final List<Map<String, String>> offers;
  private final AtomicInteger refused = new AtomicInteger();

  AccessDelegation(LakeSettings settings) {
    if (!settings.type().equals(LakeSettings.REST)
        || settings.properties().keySet().stream().anyMatch(OWN_CHOICE.asMatchPredicate())) {
      offers = List.of(NOTHING);
    } else if (settings.service() == CatalogService.GENERIC) {
      offers = List.of(EITHER, VENDED, NOTHING);
    } else {
      offers = List.of(VENDED, NOTHING);
    }
  }

  /** Returns the catalog properties with which to ask now. */
  Map<String, String> properties() {
    return offers.get(refused.get());
  }

  /**
   * Makes a request, and repeats it for as long as the catalog refuses the access that it asks for.
   *
   * @param reconnect must close the connection, and run its argument before it opens the next
   */
  <T> T negotiate(Supplier<T> request, Consumer<Runnable> reconnect) {
    while (true) {
      int offer = refused.get();
      try {
        return request.get();
      } catch (BadRequestException | IllegalArgumentException | ForbiddenException e) {
        if (offer == offers.size() - 1 || !REFUSAL.matcher(String.valueOf(e.getMessage())).find()) {
          throw e;
        }
        reconnect.accept(() -> refused.compareAndSet(offer, offer + 1));
      }
    }
  }
}
