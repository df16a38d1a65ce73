package io.urutau.testing.servers;

import com.sun.net.httpserver.HttpExchange;
import io.urutau.testing.Unchecked;
import java.net.URI;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.rest.requests.RemoteSignRequest;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.auth.signer.Aws4Signer;
import software.amazon.awssdk.auth.signer.AwsS3V4Signer;
import software.amazon.awssdk.auth.signer.params.Aws4SignerParams;
import software.amazon.awssdk.auth.signer.params.AwsS3V4SignerParams;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpFullRequest;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.model.Credentials;

/**
 * The AWS side of an {@link ImitatedCatalog}: it checks signatures, signs requests and vends keys.
 */
@SuppressWarnings("deprecation") // The SDK's older signers are the ones that Iceberg uses.
final class AwsAccess {
  private static final AwsBasicCredentials ROOT =
      AwsBasicCredentials.create(MinioServer.ACCESS_KEY, MinioServer.SECRET_KEY);
  private static final Set<String> UNSIGNED =
      Set.of("range", "x-amz-date", "amz-sdk-invocation-id", "amz-sdk-retry", "amz-sdk-request");
  private static final Pattern SIGNED_HEADERS = Pattern.compile("SignedHeaders=([^,]+)");
  private static final DateTimeFormatter SIGNING_TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX");

  private final StsClient tokens =
      StsClient.builder()
          .endpointOverride(URI.create(MinioServer.shared().endpoint()))
          .region(Region.US_EAST_1)
          .credentialsProvider(StaticCredentialsProvider.create(ROOT))
          .httpClientBuilder(Apache5HttpClient.builder())
          .build();

  /** Whether the request has the SigV4 signature that MinIO's key gives it for this service. */
  static boolean isSigned(HttpExchange exchange, String body, String service) {
    String given =
        Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst("Authorization"), "");
    Matcher names = SIGNED_HEADERS.matcher(given);
    if (!names.find()) {
      return false;
    }
    SdkHttpFullRequest.Builder request =
        SdkHttpFullRequest.builder()
            .method(SdkHttpMethod.fromValue(exchange.getRequestMethod()))
            .uri(
                URI.create(
                    "http://"
                        + exchange.getRequestHeaders().getFirst("Host")
                        + exchange.getRequestURI()))
            .contentStreamProvider(ContentStreamProvider.fromUtf8String(body));
    for (String name : names.group(1).split(";")) {
      request.putHeader(name, exchange.getRequestHeaders().get(name));
    }
    Instant signedAt =
        SIGNING_TIME.parse(exchange.getRequestHeaders().getFirst("X-Amz-Date"), Instant::from);
    Aws4SignerParams signing =
        Aws4SignerParams.builder()
            .awsCredentials(ROOT)
            .signingName(service)
            .signingRegion(Region.US_EAST_1)
            .signingClockOverride(Clock.fixed(signedAt, ZoneOffset.UTC))
            .build();
    return Aws4Signer.create()
        .sign(request.build(), signing)
        .firstMatchingHeader("Authorization")
        .orElseThrow()
        .equals(given);
  }

  /** Answers a client that asks for its request to S3 to be signed. */
  static Map<String, Object> sign(RemoteSignRequest asked) {
    Map<String, List<String>> headers = new HashMap<>(asked.headers());
    headers.keySet().removeIf(name -> UNSIGNED.contains(name.toLowerCase(Locale.ROOT)));
    SdkHttpFullRequest request =
        SdkHttpFullRequest.builder()
            .method(SdkHttpMethod.fromValue(asked.method()))
            .uri(asked.uri())
            .headers(headers)
            .build();
    AwsS3V4SignerParams signing =
        AwsS3V4SignerParams.builder()
            .awsCredentials(ROOT)
            .signingName("s3")
            .signingRegion(Region.of(asked.region()))
            .doubleUrlEncode(false)
            .enablePayloadSigning(false)
            .build();
    AwsS3V4Signer signer = AwsS3V4Signer.create();
    return Map.of(
        "uri",
        asked.uri().toString(),
        "headers",
        signer
            .sign(
                request.toBuilder().protocol("https").port(asked.uri().getPort()).build(), signing)
            .headers());
  }

  /** Returns temporary keys, with which MinIO allows these actions in one folder until a time. */
  Map<String, String> vend(String folder, List<String> actions, Instant until) {
    String path = folder.substring("s3://".length());
    Map<String, Object> statement =
        Map.of(
            "Effect",
            "Allow",
            "Action",
            actions,
            "Resource",
            List.of("arn:aws:s3:::" + path + "/*", "arn:aws:s3:::" + MinioServer.shared().bucket()),
            "Condition",
            Map.of(
                "DateLessThan",
                Map.of("aws:CurrentTime", until.truncatedTo(ChronoUnit.SECONDS).toString())));
    String policy =
        Unchecked.call(
            () ->
                RestCatalogRoutes.JSON.writeValueAsString(
                    Map.of("Version", "2012-10-17", "Statement", List.of(statement))));
    Credentials keys =
        tokens
            .assumeRole(
                role ->
                    role.roleArn("arn:aws:iam::0:role/table")
                        .roleSessionName("table")
                        .policy(policy))
            .credentials();
    return Map.of(
        "s3.access-key-id",
        keys.accessKeyId(),
        "s3.secret-access-key",
        keys.secretAccessKey(),
        "s3.session-token",
        keys.sessionToken());
  }
}
