package io.urutau.source.relational;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.Secret;
import io.urutau.source.SourceCodes;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4FamilyHttpSigner;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.http.auth.spi.signer.HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;

/**
 * Makes the tokens with which RDS and Aurora let an IAM identity log in. A token is a presigned URL
 * without its scheme, so making one sends no request to RDS.
 */
final class RdsTokenSigner implements AutoCloseable {
  private static final Duration LIFETIME = Duration.ofMinutes(15);

  /** In China the region comes after {@code rds}. */
  private static final Pattern REGION_IN_HOST =
      Pattern.compile(
          ".*\\.([a-z]+(?:-[a-z]+)+-[0-9]+)(?:\\.rds)?\\.amazonaws\\.com(?:\\.cn)?\\.?");

  private final DefaultCredentialsProvider credentials =
      DefaultCredentialsProvider.builder().build();

  Secret sign(DatabaseUri uri, Clock clock) {
    try {
      String region =
          regionIn(uri.host())
              .orElseGet(() -> DefaultAwsRegionProviderChain.builder().build().getRegion().id());
      return sign(uri, region, credentials.resolveCredentials(), clock);
    } catch (SdkException | UncheckedIOException | IllegalStateException e) {
      throw SourceCodes.NO_AWS_TOKEN.error(uri, String.valueOf(e.getMessage())).because(e);
    }
  }

  static Secret sign(DatabaseUri uri, String region, AwsCredentialsIdentity identity, Clock clock) {
    SdkHttpRequest request =
        SdkHttpRequest.builder()
            .method(SdkHttpMethod.GET)
            .protocol("https")
            .host(uri.host())
            .port(uri.port())
            .encodedPath("/")
            .putRawQueryParameter("Action", "connect")
            .putRawQueryParameter("DBUser", uri.user())
            .build();
    SdkHttpRequest signed =
        AwsV4HttpSigner.create()
            .sign(
                signing ->
                    signing
                        .identity(identity)
                        .request(request)
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "rds-db")
                        .putProperty(AwsV4HttpSigner.REGION_NAME, region)
                        .putProperty(
                            AwsV4HttpSigner.AUTH_LOCATION,
                            AwsV4FamilyHttpSigner.AuthLocation.QUERY_STRING)
                        .putProperty(AwsV4HttpSigner.EXPIRATION_DURATION, LIFETIME)
                        .putProperty(HttpSigner.SIGNING_CLOCK, clock))
            .request();
    return new Secret(uri.address() + "/?" + signed.encodedQueryParameters().orElseThrow());
  }

  static Optional<String> regionIn(String host) {
    Matcher named = REGION_IN_HOST.matcher(host.toLowerCase(Locale.ROOT));
    return named.matches() ? Optional.of(named.group(1)) : Optional.empty();
  }

  @Override
  public void close() {
    credentials.close();
  }
}
