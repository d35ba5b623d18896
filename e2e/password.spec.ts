import { startProduct } from "@driftless/testkit";
import { expect, test } from "@playwright/test";

// With a product of its own, because the change ends the sign-in that the other tests share.
test("a changed password replaces the old one", async ({ page }) => {
  const { url, email, password, stop } = await startProduct();
  const signInStatus = async (tried: string): Promise<number> => {
    const request = { data: { email, password: tried }, headers: { origin: url } };
    return (await page.request.post(`${url}/api/auth/sign-in/email`, request)).status();
  };
  try {
    expect(await signInStatus(password)).toBe(200);
    await page.goto(`${url}/settings`);
    await page.getByLabel("Current password").fill(password);
    await page.getByLabel("New password", { exact: true }).fill("a new 密码 of mine");
    await page.getByLabel("New password again").fill("a new 密码 of mine");
    await page.getByRole("button", { name: "Change password" }).click();
    await expect(page.getByText("Your password is changed.")).toBeVisible();
    expect(await signInStatus(password)).toBe(401);
    expect(await signInStatus("a new 密码 of mine")).toBe(200);
  } finally {
    await stop();
  }
});
