// npm's oidc-provider as a SMART authorization server. The `launch` parameter is JSON that gives
// the user, the patient, and whether the user grants consent.
import { generateKeyPairSync } from "node:crypto";
import { pathToFileURL } from "node:url";

const { library, issuer, clients, standalone } = JSON.parse(process.argv[2]);
const { default: Provider } = await import(pathToFileURL(library));

const resourceTypes = `Patient Condition Observation QuestionnaireResponse Questionnaire MedicationRequest
  Medication MedicationStatement Procedure RiskAssessment ServiceRequest AllergyIntolerance`.split(/\s+/);
const permissions = ["r", "rs", "c", "crs", "read", "write"];
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const launches = new Map();

const provider = new Provider(issuer, {
  clients,
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["only for tests"] },
  scopes: ["openid", "offline_access", "online_access", "launch", "launch/patient"].concat(
    resourceTypes.flatMap((type) => permissions.map((permission) => `patient/${type}.${permission}`)),
  ),
  claims: { openid: ["sub"], fhirUser: ["fhirUser"] },
  conformIdTokenClaims: false,
  enabledJWA: { clientAuthSigningAlgValues: ["ES384", "RS384"] },
  extraParams: ["launch", "aud"],
  pkce: { required: () => true },
  features: {
    devInteractions: { enabled: false },
    introspection: { enabled: true, allowedPolicy: () => true },
    revocation: { enabled: true },
  },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, fhirUser: id }) }),
  loadExistingGrant: ({ oidc }) => oidc.result && provider.Grant.find(oidc.result.consent.grantId),
  issueRefreshToken: (_, __, code) => code.scopes.has("online_access"),
  rotateRefreshToken: true,
  expiresWithSession: () => false,
  ttl: { AccessToken: (_, token) => launches.get(token.grantId).seconds ?? 3600 },
});

provider.use(async (ctx, next) => {
  if (ctx.path.startsWith("/interaction/")) {
    const { params } = await provider.interactionDetails(ctx.req, ctx.res);
    const launch = params.launch ? JSON.parse(params.launch) : standalone;
    const accountId = launch.user ?? "Practitioner/dr";
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    if (launch.withhold) grant.rejectOIDCScope(launch.withhold);
    const grantId = await grant.save();
    launches.set(grantId, launch);
    const result = launch.deny ? { error: "access_denied" } : { login: { accountId }, consent: { grantId } };
    return ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
  }
  await next();
  if (ctx.path === "/token" && ctx.body?.access_token) {
    const { patient, appContext, response } = launches.get(ctx.oidc.entities.AccessToken.grantId);
    Object.assign(ctx.body, { patient, appContext }, response);
  }
});

provider.listen(new URL(issuer).port, "127.0.0.1");
